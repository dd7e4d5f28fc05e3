package opencodebase

import (
	"embed"
	"path/filepath"

	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/shim"
)

//go:embed plugin/src
var pluginFiles embed.FS

// sourceDir is below the folder of plugins, where opencode does not look for more of them.
const sourceDir = "agent-guard"

// Plugin describes the plugin for the harness of this name. It is one literal, so that the compiler can build it.
func Plugin(name string, dir func() string) install.Plugin {
	return install.Plugin{
		Noun:      "plugin",
		Dir:       dir,
		SharesDir: true,
		Sources:   pluginSources,
		SourceDir: sourceDir,
		Entry:     "agent-guard.js",
		// The head names no harness, since a fork's folder may be a copy of opencode's.
		EntryHead: "// `agent-guard install ",
		EntryBody: name + "` wrote this file, and `agent-guard uninstall " + name + "` removes it.\n" +
			"import { hooks } from './agent-guard/plugin'\n\n" +
			"export const AgentGuard = async host => hooks(BINARY, '" + name + "', host)\n" +
			"const BINARY = ",
		// opencode adds this file's list to that of tui.json, which is the one that most users have.
		Listing: install.Listing{File: "../tui.jsonc", Key: "plugin", Item: "./plugins/agent-guard/tui.ts"},
	}
}

// PluginsDir returns the folder whose plugins the server loads.
func (p *Program) PluginsDir() string { return filepath.Join(p.ConfigDir(), "plugins") }

func pluginSources() []install.Source {
	return []install.Source{
		{Files: pluginFiles, From: "plugin/src", To: sourceDir},
		{Files: shim.Files, To: sourceDir},
		{Files: shim.NodeFiles, To: sourceDir},
	}
}
