// Package gemini attaches the guard to Gemini CLI, through command hooks.
package gemini

import (
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const name = "gemini"

// Harness is Gemini CLI.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ConfigDir:      configDir,
	FoundBy:        "settings.json",
	KeyVariable:    "GEMINI_API_KEY",
	ProtectedPaths: protectedPaths,
	Job: harness.Job{
		Command:         jobCommand,
		FolderVariables: []string{"GEMINI_CLI_HOME"},
	},

	Hooks:         &commandHooks,
	HookLacks:     guard.Lacks{Answers: true, Slash: true, CallNotes: true, EndReports: true, PlanWindows: true},
	NewAdapter:    newAdapter,
	CheckSettings: checkSettings,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,

	Manual: harness.Manual{
		Title: "Gemini CLI", Page: "gemini.md", Asks: "Only yes or no, at a command, a read or a search",
		Unreported: []string{"cache-rewrites", "compactions"},
	},
}

func configDir() string { return filepath.Join(harness.Folder("GEMINI_CLI_HOME"), ".gemini") }

func settingsPath() string { return filepath.Join(configDir(), "settings.json") }

func protectedPaths() []string {
	var patterns []string
	for _, file := range []string{"settings.json", ".env", "hooks", "policies", "extensions"} {
		patterns = append(patterns, ".gemini/"+file, "**/.gemini/"+file, filepath.Join(configDir(), file))
	}
	return append(patterns, filepath.Join(configDir(), "trustedFolders.json"))
}
