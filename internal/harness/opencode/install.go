package opencode

import (
	"embed"
	"os"
	"path/filepath"
	"strings"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/shim"
)

//go:embed plugin/src
var pluginFiles embed.FS

// sourceDir is below the folder of plugins, where opencode does not look for more of them.
const sourceDir = "agent-guard"

var plugin = install.Plugin{
	Noun:      "plugin",
	Dir:       pluginsDir,
	SharesDir: true,
	Sources:   pluginSources,
	SourceDir: sourceDir,
	Entry:     "agent-guard.js",
	EntryHead: "// `agent-guard install opencode` wrote this file, and `agent-guard uninstall opencode` removes it.\n",
	EntryBody: "import { hooks } from './agent-guard/plugin'\n\n" +
		"export const AgentGuard = async host => hooks(BINARY, host)\n" +
		"const BINARY = ",
}

func pluginSources() []install.Source {
	return []install.Source{{Files: pluginFiles, From: "plugin/src", To: sourceDir}, {Files: shim.Files, To: sourceDir}}
}

func pluginsDir() string { return filepath.Join(configDir(), "plugins") }

func checkSettings() []harness.Finding {
	pure := os.Getenv("OPENCODE_PURE")
	if pure == "1" || strings.EqualFold(pure, "true") {
		return []harness.Finding{{Problem: "OPENCODE_PURE is set, which turns plugins off", Fix: "unset that variable"}}
	}
	return nil
}
