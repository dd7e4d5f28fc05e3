package harness

// Job is how a harness is run as a job.
type Job struct {
	// Command returns a headless command in which the agent may edit files and run one command, which may be empty.
	Command func(prompt, allowed string) []string
	// WasDenied, if set, reports whether a failed call's output says that the harness did not permit the call.
	WasDenied func(output string) bool
	// DeniesSilently, if set, reports whether a call of the tool that never gets a result was not permitted.
	DeniesSilently func(tool string) bool
	// FolderVariables move the harness's own folders, so a scheduled run needs them too.
	FolderVariables []string
	// Variables, as NAME=VALUE, keep its sessions among the run's own processes, where the run's bounds reach them.
	Variables []string
}
