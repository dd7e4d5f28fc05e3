// Package opencode attaches the guard to opencode, through the plugin in the folder of that name.
package opencode

import (
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const name = "opencode"

// Harness is opencode.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ProgramDirs:    programDirs,
	ConfigDir:      configDir,
	ProtectedPaths: protectedPaths,
	Job: harness.Job{
		Command:         jobCommand,
		WasDenied:       wasDenied,
		FolderVariables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	},

	Plugin:        &plugin,
	BridgeLacks:   guard.Lacks{Dialog: true, Slash: true, PlanWindows: true},
	CheckSettings: checkSettings,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,

	Manual: harness.Manual{Title: name, Page: "opencode.md"},
}

var programDirs = []string{".opencode/bin"}

// client returns the path of the installed program, or "".
func client() string { return harness.FindProgram(name, programDirs) }

// configDir follows the XDG layout, as opencode does on every system.
func configDir() string { return filepath.Join(harness.Folder("XDG_CONFIG_HOME", ".config"), name) }

func dataDir() string { return filepath.Join(harness.Folder("XDG_DATA_HOME", ".local", "share"), name) }

// protectedPaths leaves out the folders themselves, as opencode writes into them when it starts.
func protectedPaths() []string {
	patterns := []string{"**/opencode.json", "**/opencode.jsonc", filepath.Join(configDir(), "config.json")}
	for _, file := range []string{"opencode.json", "opencode.jsonc"} {
		patterns = append(patterns, filepath.Join(configDir(), file))
	}
	for _, code := range []string{"plugin", "plugins", "tool", "tools"} {
		patterns = append(patterns, ".opencode/"+code, "**/.opencode/"+code+"/**", filepath.Join(configDir(), code))
	}
	return patterns
}
