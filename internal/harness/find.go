package harness

import (
	"os"
	"os/exec"
	"path/filepath"
)

// InHome returns a path below the user's home.
func InHome(names ...string) string {
	user, _ := os.UserHomeDir()
	return filepath.Join(user, filepath.Join(names...))
}

// Folder returns the folder that a variable names, or else one below the user's home.
func Folder(variable string, names ...string) string {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Clean(dir)
	}
	return InHome(names...)
}

// FirstProgram returns the path of the first of these programs that is installed, or "".
func FirstProgram(programs ...string) string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	return ""
}

// Present reports whether a harness has its settings at this path, or its program on the machine.
func Present(settings, program string) bool {
	_, err := os.Stat(settings)
	return err == nil || FirstProgram(program) != ""
}
