package gemini

func jobCommand(prompt, allowed string) []string {
	command := []string{name, "-p", prompt, "--approval-mode", "auto_edit", "--skip-trust"}
	if allowed != "" {
		command = append(command, "--allowed-tools", shellTool+"("+allowed+")")
	}
	return command
}
