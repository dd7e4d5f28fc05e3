// Package pi attaches the guard to the pi coding agent, through the extension in the folder plugin.
package pi

import (
	"path/filepath"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

const (
	name = "pi"

	configVariable   = "PI_CODING_AGENT_DIR"
	sessionsVariable = "PI_CODING_AGENT_SESSION_DIR"
)

// Harness is pi.
var Harness = harness.Harness{
	Name:           name,
	Program:        name,
	ConfigDir:      configDir,
	ProtectedPaths: protectedPaths,
	Job:            harness.Job{Command: jobCommand, FolderVariables: []string{configVariable, sessionsVariable}},

	Plugin:        &plugin,
	BridgeLacks:   guard.Lacks{Agents: true},
	CheckClient:   checkVersion,
	CheckSettings: checkSettings,

	Translate:      translate,
	Transcripts:    listTranscripts,
	ReadTranscript: readTranscript,
	FindNames:      findNames,

	Manual: harness.Manual{Title: name, Page: "pi.md"},
}

func configDir() string { return expandHome(harness.Folder(configVariable, ".pi", "agent")) }

// expandHome reads a leading ~ as pi does in its variables and settings.
func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return harness.InHome(path[1:])
	}
	return path
}

// protectedPaths leaves out the configuration folder itself, as pi keeps its sessions and its sign-ins there.
func protectedPaths() (patterns []string) {
	for _, file := range []string{"settings.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md"} {
		patterns = append(patterns, "**/.pi/"+file)
	}
	for _, file := range []string{"mcp.json", "models.json", "trust.json", "SYSTEM.md", "APPEND_SYSTEM.md"} {
		patterns = append(patterns, filepath.Join(configDir(), file))
	}
	return append(patterns, ".pi/extensions", "**/.pi/extensions/**", extensionsDir(), settingsFile())
}

// jobCommand names no command, as pi asks for no permission to run one.
func jobCommand(prompt, _ string) []string { return []string{name, "--print", "--", prompt} }
