package gemini

import "agent-guard/internal/harness"

var asJob = harness.Job{
	Command:         jobCommand,
	FolderVariables: []string{"GEMINI_CLI_HOME"},
}

func jobCommand(prompt, allowed string) []string {
	command := []string{name, "-p", prompt, "--approval-mode", "auto_edit", "--skip-trust"}
	if allowed != "" {
		command = append(command, "--allowed-tools", shellTool+"("+allowed+")")
	}
	return command
}
