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

// FindProgram returns the path of a program that is on the PATH or in one of these folders below the user's home.
// It returns "" if there is none.
func FindProgram(program string, dirs []string) string {
	places := []string{program}
	for _, dir := range dirs {
		places = append(places, InHome(dir, program))
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}
