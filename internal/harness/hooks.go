package harness

import (
	"fmt"
	"os/exec"

	"agent-guard/internal/harness/hookfile"
)

// CheckHooks finds what is wrong with the guard's entries in a file of hooks. install is the arguments of the command that mends it.
func CheckHooks(path string, entries func(binary string) map[string]any, install string) []Finding {
	binary, fix := hookfile.Binary(path), "run `agent-guard install "+install+"`"
	current, err := hookfile.Holds(path, entries(binary))
	if err != nil {
		return []Finding{{err.Error(), "mend that file"}}
	} else if binary == "" {
		return []Finding{{"the guard is not installed in " + path, fix}}
	} else if _, err := exec.LookPath(binary); err != nil {
		return []Finding{{fmt.Sprintf("the hooks call %s, which is missing or cannot be run", binary), fix}}
	} else if !current {
		return []Finding{{"the hooks in " + path + " are incomplete or from another version", fix}}
	}
	return nil
}

// CheckSyntax finds what would make a harness reject its own file of hooks.
func CheckSyntax(path string, commentsAllowed bool) []Finding {
	if liberty := hookfile.Liberty(path, commentsAllowed); liberty != "" {
		return []Finding{{path + " has " + liberty + ", so the harness cannot read it", "remove that from the file"}}
	}
	return nil
}
