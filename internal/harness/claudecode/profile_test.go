package claudecode

import (
	"os"
	"path/filepath"
	"testing"

	"agent-guard/internal/sys/platform"
	"agent-guard/internal/sys/platform/platformtest"
)

// Only a Mac has plutil, so the profile here is JSON already, and the stand-in prints it if it is asked rightly.
func TestAProfileThatKeepsTheGuardOutIsFound(t *testing.T) {
	platformtest.Be(t, platform.MacOS)
	dir := t.TempDir()
	defer func(actual string) { managedPreferences = actual }(managedPreferences)
	managedPreferences = dir
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	t.Setenv("USER", "pat")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	profile := filepath.Join(dir, "pat", "com.anthropic.claudecode.plist")
	for path, text := range map[string]string{
		profile:                      `{"allowManagedHooksOnly": true}`,
		filepath.Join(dir, "plutil"): "#!/bin/sh\n" + `[ "$1 $2 $3 $4" = '-convert json -o -' ] && cat "$6"`,
	} {
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if found := blocks(); len(found) != 1 || found[0].File != profile || found[0].Setting != "allowManagedHooksOnly" {
		t.Errorf("got %v", found)
	}
}
