package pi

import (
	"context"
	"embed"
	"fmt"
	"path/filepath"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/transport/shim"
)

//go:embed plugin/src
var pluginFiles embed.FS

const (
	// sourceDir is below the folder of extensions. Of the files in it, pi loads only the entry.
	sourceDir = "agent-guard"
	entry     = sourceDir + "/index.ts"
)

var plugin = install.Plugin{
	Noun:      "extension",
	Dir:       extensionsDir,
	SharesDir: true,
	Sources:   pluginSources,
	SourceDir: sourceDir,
	Entry:     entry,
	EntryHead: "// `agent-guard install pi` wrote this folder, and `agent-guard uninstall pi` removes it.\n",
	EntryBody: "import { attach } from './extension'\n\n" +
		"export default pi => attach(pi, BINARY)\n" +
		"const BINARY = ",
}

// oldestClient is the first version that has all the events on which the extension depends.
var oldestClient = harness.Version{0, 80, 4}

func checkVersion(ctx context.Context, client string) []harness.Finding {
	v, isOlder := harness.OlderVersion(ctx, client, oldestClient)
	if !isOlder {
		return nil
	}
	return []harness.Finding{{
		Problem: fmt.Sprintf("pi %s lacks events that the extension needs, which came with %s", v, oldestClient),
		Fix:     "install the latest @earendil-works/pi-coding-agent",
	}}
}

func pluginSources() []install.Source {
	return []install.Source{
		{Files: pluginFiles, From: "plugin/src", To: sourceDir},
		{Files: shim.Files, To: sourceDir},
		{Files: shim.NodeFiles, To: sourceDir},
	}
}

func extensionsDir() string { return filepath.Join(configDir(), "extensions") }
