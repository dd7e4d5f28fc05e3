package codex

// jobCommand names no command: the sandbox lets any run, and keeps its writes in the work tree.
func jobCommand(prompt, _ string) []string {
	return []string{name, "exec", "--sandbox", "workspace-write", prompt}
}

// deniesSilently leaves out commands: the sandbox makes them fail, and one in the background may never get a result.
func deniesSilently(tool string) bool { return tool == patchTool }
