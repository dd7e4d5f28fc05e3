package kilo

import "encoding/json"

// jobCommand permits the command through a variable, as Kilo has no flag for it and would reject most.
func jobCommand(prompt, allowed string) []string {
	command := []string{name, "run", prompt}
	if allowed == "" {
		return command
	}
	permission, _ := json.Marshal(map[string]map[string]string{"bash": {allowed + " *": "allow"}})
	return append([]string{"env", "KILO_PERMISSION=" + string(permission)}, command...)
}
