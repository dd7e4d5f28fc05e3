// Package copilot attaches the guard to GitHub Copilot CLI, through its command hooks.
package copilot

import (
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/sys/proc"
)

const name = "copilot"

// Harness is GitHub Copilot CLI.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ConfigDir:      configDir,
	ProtectedPaths: protectedPaths,
	Job: harness.Job{
		Command:         jobCommand,
		DeniesSilently:  deniesSilently,
		FolderVariables: []string{"COPILOT_HOME"},
	},

	Hooks:         &commandHooks,
	HookLacks:     guard.Lacks{Answers: true, Slash: true, RequestGate: true, EndReports: true, PlanWindows: true},
	NewAdapter:    newAdapter,
	CheckSettings: checkSettings,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,

	Manual: harness.Manual{
		Title: "Copilot CLI",
		Page:  "copilot.md",
		Asks:  "Only yes or no, at a call. Not in autopilot, or if you have rules that deny calls.",
		Stop:  "Ends the turn at the next shell command. [Other calls](copilot.md#stops) take longer.",
	},
}

func configDir() string { return harness.Folder("COPILOT_HOME", ".copilot") }

// protectedPaths includes a repository's hooks for Claude Code, which Copilot reads too.
func protectedPaths() []string {
	patterns := []string{
		".github/hooks", ".github/extensions",
		".github/copilot/settings.json", ".github/copilot/settings.local.json",
		".github/mcp.json", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json",
	}
	for _, file := range []string{"hooks", "extensions", "installed-plugins", "settings.json", "mcp-config.json"} {
		patterns = append(patterns, filepath.Join(configDir(), file))
	}
	return patterns
}

// attended reports whether a Copilot process shows its terminal interface. No payload tells.
func attended(pid int) bool {
	// Input that is piped in is run as a prompt.
	if typed, known := proc.OnTerminal(pid, 0); known && !typed {
		return false
	}
	return !hasFlag(pid, slices.Concat(serverFlags, []string{"-p", "-sp", "--prompt"}))
}

// serverFlags make a process take any number of prompts and sessions from another program.
var serverFlags = []string{"--acp", "--server", "--headless"}

func hasFlag(pid int, flags []string) bool {
	return slices.ContainsFunc(proc.Args(pid), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}
