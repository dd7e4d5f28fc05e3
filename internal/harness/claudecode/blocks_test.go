package claudecode

import (
	"os"
	"path/filepath"
	"testing"
)

func TestServerSettingsThatKeepTheGuardOut(t *testing.T) {
	for text, want := range map[string]string{
		`{"strictKnownMarketplaces": null, "strictPluginOnlyCustomization": []}`: "",
		`{"blockedMarketplaces": [{"source": "github", "repo": "a/b"}]}`:         "",
		`{"strictKnownMarketplaces": [{"source": "github", "repo": "a/b"}]}`:     "strictKnownMarketplaces, which turns the mod off",
		`{"enabledPlugins": {"agent-guard@skills-dir": false}}`:                  "enabledPlugins, which turns the mod off",
		`{"strictPluginOnlyCustomization": ["mcp", "hooks"]}`:                    "strictPluginOnlyCustomization, which turns mods and hooks off",
		"\ufeff{\r\n  // ours\r\n  \"allowManagedHooksOnly\": true,\r\n}\r\n":    "allowManagedHooksOnly, which turns mods and hooks off",
		`{"env": 5, "disableAllHooks": true}`:                                    "disableAllHooks, which turns mods and hooks off",
	} {
		path := filepath.Join(t.TempDir(), "remote-settings.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, block := range managedBlocks(readSettings([]string{path})[0]) {
			got += block.String()[len(path+" sets "):]
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
