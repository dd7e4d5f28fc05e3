package pi

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/sys/textfile"
)

func settingsFile() string { return filepath.Join(configDir(), "settings.json") }

// setting reads one of the user's settings. A file that cannot be read sets nothing, as in pi.
func setting(key string) gjson.Result {
	text, _ := textfile.Read(settingsFile())
	return gjson.GetBytes(text, key)
}

func checkSettings() []harness.Finding {
	pattern := exclusion(setting("extensions").Array())
	if pattern == "" {
		return nil
	}
	return []harness.Finding{{
		Problem: fmt.Sprintf("%s turns the extension off with %q", settingsFile(), pattern),
		Fix:     "remove that from `extensions`, or turn the extension on in `pi config`",
	}}
}

// exclusion returns the item of the setting `extensions` that turns ours off, or "". -PATH outranks +PATH, which
// outranks !GLOB.
func exclusion(items []gjson.Result) string {
	paths := []string{"extensions/" + entry, filepath.ToSlash(filepath.Join(extensionsDir(), entry))}
	matches := func(glob string) bool {
		return slices.ContainsFunc(append(paths, path.Base(entry)), func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name)
		})
	}
	var glob string
	isForced := false
	for _, item := range items {
		if item.Str == "" {
			continue
		}
		sign, rest := item.Str[0], item.Str[1:]
		isOurs := slices.Contains(paths, path.Clean(rest))
		switch {
		case sign == '-' && isOurs:
			return item.Str
		case sign == '+' && isOurs:
			isForced = true
		case sign == '!' && matches(rest):
			glob = item.Str
		}
	}
	if isForced {
		return ""
	}
	return glob
}
