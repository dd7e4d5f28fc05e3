package claudecode

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"

	"agent-guard/internal/harness"
	"agent-guard/internal/sys/platform"
)

// policy is the settings with which an organisation limits mods and hooks. They count only in its own files.
type policy struct {
	ManagedHooksOnly bool            `json:"allowManagedHooksOnly"`
	Hooks            json.RawMessage `json:"hooks"`
	// PluginsOnly is true, or lists what only an approved plugin may bring.
	PluginsOnly any `json:"strictPluginOnlyCustomization"`
	// Allowed is nil if every source of plugins is.
	Allowed       []pluginSource `json:"strictKnownMarketplaces"`
	Blocked       []pluginSource `json:"blockedMarketplaces"`
	PluginConfigs map[string]struct {
		Options map[string]any `json:"options"`
	} `json:"pluginConfigs"`
}

type pluginSource struct {
	Source string `json:"source"`
}

var skillsFolder = pluginSource{"skills-dir"}

// policyMod is the client's own mod, which can keep out all of a user's.
const policyMod = "cc-plugin-sec-default@builtin"

func managedDir() string {
	switch platform.Name {
	case platform.MacOS:
		return "/Library/Application Support/ClaudeCode"
	case platform.Windows:
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// managedFiles reads the organisation's files and device policies, and the client's copy of the settings that it got
// from their server.
func managedFiles() []settingsFile {
	dropIns, _ := filepath.Glob(filepath.Join(managedDir(), "managed-settings.d", "[^.]*.json"))
	paths := append([]string{filepath.Join(managedDir(), "managed-settings.json")}, dropIns...)
	paths = append(paths, filepath.Join(configDir(), "remote-settings.json"))
	return slices.Concat(readSettings(paths), profileSettings(), registrySettings())
}

// blocks finds the settings that keep the client from running the mod or the hooks.
func blocks() (found []harness.Block) {
	files := managedFiles()
	// An administrator who has listed the guard's hooks has let it in.
	if slices.ContainsFunc(files, runsTheGuard) {
		return nil
	}
	for _, file := range files {
		found = append(found, managedBlocks(file)...)
	}
	for _, file := range settingsFiles() {
		if file.DisableAllHooks {
			found = append(found, harness.Block{
				File: file.path, Setting: "disableAllHooks", Hooks: true, Fix: "remove that setting",
			})
		}
	}
	return found
}

func runsTheGuard(file settingsFile) bool {
	return !file.DisableAllHooks && bytes.Contains(file.Hooks, []byte(" hook "+name))
}

func managedBlocks(file settingsFile) (found []harness.Block) {
	add := func(setting string, blocksMod, blocksHooks bool) {
		if blocksMod {
			found = append(found, harness.Block{
				File: file.path, Setting: setting, Hooks: blocksHooks,
				Fix: "ask your administrator to allow the guard; docs/harnesses.md says how",
			})
		}
	}
	add("disableAllHooks", file.DisableAllHooks, true)
	add("allowManagedHooksOnly", file.ManagedHooksOnly, true)
	add("allowManagedModsOnly", file.PluginConfigs[policyMod].Options["allowManagedModsOnly"] == true, false)
	// The rest is about the skills folder. Whether it lets a marketplace's plugin in, the client is asked.
	if marketplacePrevails() {
		return found
	}
	// Whichever kind it lists, the client then loads no plugin from the skills folder.
	kinds, _ := file.PluginsOnly.([]any)
	coversAll := file.PluginsOnly == true
	add("strictPluginOnlyCustomization", coversAll || len(kinds) > 0, coversAll || slices.Contains(kinds, "hooks"))
	add("strictKnownMarketplaces", file.Allowed != nil && !slices.Contains(file.Allowed, skillsFolder), false)
	add("blockedMarketplaces", slices.Contains(file.Blocked, skillsFolder), false)
	add("enabledPlugins", file.EnabledPlugins[pluginID] == false, false)
	return found
}
