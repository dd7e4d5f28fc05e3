package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestToolsThatARuleMayDenyCarryNoQuestion(t *testing.T) {
	const (
		denyRm   = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'rm'\ndecision = 'deny'\n"
		settings = ".gemini/settings.json"
		policy   = ".gemini/policies/mine.toml"
		both     = "run_shell_command read_file"
	)
	for name, c := range map[string]struct{ file, text, args, denied string }{
		"no rule":             {},
		"a user's policy":     {file: policy, text: denyRm, denied: shellTool},
		"as Windows saves it": {file: policy, text: "\uFEFF" + strings.ReplaceAll(denyRm, "\n", "\r\n"), denied: shellTool},
		"one that allows":     {file: policy, text: strings.ReplaceAll(denyRm, "deny", "allow")},
		"a list of tools":     {file: policy, text: "[[rule]]\ntoolName = ['read_file']\ndecision = 'deny'", denied: "read_file"},
		"no tool named":       {file: policy, text: "[[rule]]\nargsPattern = 'env'\ndecision = 'deny'", denied: both},
		"a server's tools":    {file: policy, text: "[[rule]]\ntoolName = '*'\nmcpName = 'db'\ndecision = 'deny'"},
		"a checker":           {file: policy, text: "[[safety_checker]]\ntoolName = 'read_file'", denied: "read_file"},
		"a broken policy":     {file: policy, text: "[[rule", denied: both},
		"a project's policy":  {file: "work/" + policy, text: denyRm, denied: shellTool},
		"an extension's":      {file: ".gemini/extensions/x/policies/p.toml", text: denyRm, denied: shellTool},
		"one named by a flag": {file: "work/p.toml", text: denyRm, args: "--policy a,p.toml -y", denied: shellTool},
		"one in the home":     {file: "p.toml", text: denyRm, args: "--admin-policy=~/p.toml", denied: shellTool},
		"a narrowing flag":    {args: "--allowed-tools read_file ShellTool(git)", denied: shellTool},
		"a narrowing setting": {file: settings, text: `{"tools": {"allowed": ["run_shell_command(git)"]}} // mine` + "\n", denied: shellTool},
		"an excluded tool":    {file: "system.json", text: `{"tools": {"exclude": ["read_file"]}}`, denied: "read_file"},
		"a model as checker":  {file: "work/" + settings, text: `{"security": {"enableConseca": true}}`, denied: both},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("GEMINI_CLI_HOME", home)
			t.Setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(home, "system.json"))
			if path := filepath.Join(home, c.file); c.file != "" {
				_ = os.MkdirAll(filepath.Dir(path), 0o700)
				if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			found := findDenials(filepath.Join(home, "work"), strings.Fields(c.args))
			denied := slices.DeleteFunc(strings.Fields(both), func(tool string) bool { return !found.cover(tool) })
			if got := strings.Join(denied, " "); got != c.denied {
				t.Errorf("%q may be denied, want %q", got, c.denied)
			}
		})
	}
}
