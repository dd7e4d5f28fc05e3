package copilot

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agent-guard/internal/sys/textfile"
)

// A yes in a hook's dialog runs the call past the person's own rules that deny it, and past other hooks' say on its
// permission. Enter is yes there, so a session that has any of these is asked nothing. Managed rules, plan mode and the
// limits on paths hold whatever the answer.

var (
	denyingFlags    = []string{"--deny-tool", "--deny-url"}
	denyingSettings = []string{"deniedUrls.0", "hooks.permissionRequest.0", "hooks.PermissionRequest.0"}

	// userFiles lie below Copilot's folder, and projectFiles below the session's or one above it.
	userFiles = []string{
		"settings.json", "config.json", "hooks/*.json", "installed-plugins/*/*/hooks.json",
		"installed-plugins/*/*/hooks/hooks.json", "installed-plugins/*/*/com.github.copilot/hooks/hooks.json",
	}
	projectFiles = []string{".github/copilot/settings*.json", ".github/hooks/*.json", ".claude/settings*.json"}
)

// hasDenials reports whether a Copilot process that works in a folder may have such a rule or hook.
func hasDenials(pid int, dir string) bool {
	files := filesIn(configDir(), userFiles)
	home, _ := os.UserHomeDir()
	for ; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		files = append(files, filesIn(dir, projectFiles)...)
	}
	return hasFlag(pid, denyingFlags) || slices.ContainsFunc(files, denies)
}

func filesIn(dir string, patterns []string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func denies(path string) bool {
	found := gjson.GetManyBytes(textfile.ReadJSON(path), denyingSettings...)
	return path != hooksPath() && slices.ContainsFunc(found, gjson.Result.Exists)
}
