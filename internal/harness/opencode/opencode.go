// Package opencode attaches the guard to opencode. The code that does so is in opencodebase, which its forks share.
package opencode

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/opencodebase"
	"agent-guard/internal/harness/transcript"
)

const name = "opencode"

var (
	programDirs = []string{".opencode/bin"}
	program     = opencodebase.Program{
		Name: name, Dirs: programDirs, SettingsNames: []string{name}, ProjectDirs: []string{".opencode"},
	}
	plugin = opencodebase.Plugin(name, pluginsDir)
)

// Harness is opencode.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ProgramDirs:    programDirs,
	ConfigDir:      func() string { return program.ConfigDir() },
	ProtectedPaths: func() []string { return program.ProtectedPaths() },
	Job: harness.Job{
		Command:         jobCommand,
		WasDenied:       opencodebase.WasDenied,
		FolderVariables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	},

	Plugin:        &plugin,
	BridgeLacks:   guard.Lacks{PlanWindows: true},
	CheckSettings: func() []harness.Finding { return program.CheckSettings() },

	Translate:      opencodebase.Translate,
	Transcripts:    func() ([]transcript.File, []string, []error) { return program.Transcripts() },
	ReadTranscript: func(feed *transcript.Feed) error { return program.ReadTranscript(feed) },
	FindNames:      func(wanted func(string) bool) []harness.Name { return program.FindNames(wanted) },

	Manual: harness.Manual{Title: name, Page: "opencode.md"},
}

func pluginsDir() string { return program.PluginsDir() }

// jobCommand names no command: opencode lets any run unless its own settings say otherwise.
func jobCommand(prompt, _ string) []string { return []string{name, "run", prompt} }
