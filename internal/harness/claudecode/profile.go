package claudecode

import (
	"os"
	"os/exec"
	"path/filepath"

	"agent-guard/internal/sys/platform"
)

// managedPreferences holds the settings of the device's configuration profiles, and a folder for each user's.
var managedPreferences = "/Library/Managed Preferences"

// profileSettings reads the managed settings in a Mac's configuration profiles.
func profileSettings() []settingsFile {
	if platform.Name != platform.MacOS {
		return nil
	}
	const file = "com.anthropic.claudecode.plist"
	paths := []string{filepath.Join(managedPreferences, file)}
	if user := os.Getenv("USER"); user != "" {
		paths = append(paths, filepath.Join(managedPreferences, user, file))
	}
	return readSettingsWith(readPropertyList, paths)
}

func readPropertyList(path string) ([]byte, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return exec.Command("plutil", "-convert", "json", "-o", "-", "--", path).Output()
}
