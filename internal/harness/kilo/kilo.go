// Package kilo attaches the guard to Kilo, which is a fork of opencode. The code that they share is in opencodebase.
package kilo

import (
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/opencodebase"
	"agent-guard/internal/harness/transcript"
)

const name = "kilo"

var (
	programDirs = []string{".kilo/bin"}
	program     = opencodebase.Program{
		Name: name, Dirs: programDirs,
		SettingsNames: []string{name, "opencode"}, ProjectDirs: []string{".kilo", ".kilocode"},
	}
	plugin = opencodebase.Plugin(name, pluginsDir)
)

// Harness is Kilo.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ProgramDirs:    programDirs,
	ConfigDir:      func() string { return program.ConfigDir() },
	ProtectedPaths: func() []string { return program.ProtectedPaths() },
	Job: harness.Job{
		Command:         jobCommand,
		WasDenied:       opencodebase.WasDenied,
		FolderVariables: []string{"KILO_CONFIG", "KILO_CONFIG_DIR"},
		Variables:       []string{"KILO_NO_DAEMON=1"},
	},

	Plugin:        &plugin,
	BridgeLacks:   guard.Lacks{PlanWindows: true},
	CheckSettings: func() []harness.Finding { return program.CheckSettings() },

	Translate:      translate,
	Transcripts:    func() ([]transcript.File, []string, []error) { return program.Transcripts() },
	ReadTranscript: func(feed *transcript.Feed) error { return program.ReadTranscript(feed) },
	FindNames:      func(wanted func(string) bool) []harness.Name { return program.FindNames(wanted) },

	Manual: harness.Manual{Title: "Kilo", Page: "kilo.md", Asks: "Yes, but not in its daemon"},
}

func pluginsDir() string { return program.PluginsDir() }
