package claudecode

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
)

const (
	// MarketplaceID names the plugin in the marketplace that `make marketplace` builds.
	MarketplaceID = "agent-guard@agent-guard"
	checkTimeout  = 20 * time.Second
)

// marketplaceInstall is the client's record of that plugin.
type marketplaceInstall struct {
	// root is the folder that the client loads.
	root string
	// scope is user or managed, or else project or local.
	scope string
}

func pluginsDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(configDir(), "plugins"))
}

// readJSON takes a file that cannot be read for an empty one.
func readJSON(names ...string) gjson.Result {
	data, _ := os.ReadFile(filepath.Join(names...))
	return gjson.ParseBytes(data)
}

func knownMarketplace() gjson.Result {
	return readJSON(pluginsDir(), "known_marketplaces.json").Get("agent-guard")
}

// marketplaceSwitch returns the strongest entry for the plugin in `enabledPlugins`, or nil, and the file that has it.
func marketplaceSwitch() (entry any, path string) {
	for _, file := range slices.Concat(settingsFiles(), managedFiles()) {
		if value, ok := file.EnabledPlugins[MarketplaceID]; ok {
			entry = value
			path = file.path
		}
	}
	return entry, path
}

// findMarketplaceInstall returns the install that holds in the current folder. The user's comes before a project's.
func findMarketplaceInstall() (found marketplaceInstall, ok bool) {
	plugins := pluginsDir()
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	for _, entry := range readJSON(plugins, "installed_plugins.json").Get("plugins").Map()[MarketplaceID].Array() {
		project := entry.Get("projectPath").Str
		if project == "" || project == here && !ok {
			found = marketplaceInstall{root: entry.Get("installPath").Str, scope: entry.Get("scope").Str}
			ok = true
		}
	}
	// The client reads a marketplace that is a folder in place, and not from its copy.
	marketplace := knownMarketplace()
	if marketplace.Get("source.source").Str == "directory" {
		found.root = filepath.Join(marketplace.Get("installLocation").Str, "plugin")
	}
	return found, ok
}

func (m marketplaceInstall) isForOneProject() bool { return m.scope == "project" || m.scope == "local" }

func (m marketplaceInstall) launcher() string { return filepath.Join(m.root, "bin", "agent-guard") }

// version is empty if the plugin's files are gone.
func (m marketplaceInstall) version() string {
	return readJSON(m.root, ".claude-plugin", "plugin.json").Get("version").Str
}

func (m marketplaceInstall) removal() string {
	command := "claude plugin uninstall " + MarketplaceID
	if m.isForOneProject() {
		command += " --scope " + m.scope
	}
	return command
}

func marketplacePlugin() *harness.MarketplacePlugin {
	m, ok := findMarketplaceInstall()
	if !ok {
		return nil
	}
	entry, _ := marketplaceSwitch()
	return &harness.MarketplacePlugin{
		Version:    m.version(),
		Launcher:   m.launcher(),
		Prevails:   m.version() != "" && entry != nil,
		Everywhere: !m.isForOneProject(),
		Removal:    m.removal(),
	}
}

// marketplacePrevails reports whether the client passes over the mod in the skills folder.
func marketplacePrevails() bool {
	plugin := marketplacePlugin()
	return plugin != nil && plugin.Prevails
}

// checkMarketplace finds what keeps the marketplace's plugin from working, or has been left behind by it.
func checkMarketplace() []harness.Finding {
	const enable = "run `claude plugin enable " + MarketplaceID + "`"
	m, isInstalled := findMarketplaceInstall()
	entry, file := marketplaceSwitch()
	switch {
	case !isInstalled && entry == false && knownMarketplace().Exists() && mod.Installed():
		return []harness.Finding{{
			Problem: fmt.Sprintf("the entry for %s in %s keeps the mod out, though that plugin is gone", MarketplaceID, file),
			Fix:     "remove that entry, or run `claude plugin marketplace remove agent-guard`",
		}}
	case !isInstalled:
		return nil
	case m.version() == "":
		return m.finding("is gone from "+m.root, "give its new place to `claude plugin marketplace add`")
	case entry == false:
		return m.finding("is disabled in "+file+", which also keeps out a mod from `agent-guard install`", enable)
	case entry == nil && !mod.Installed():
		return m.finding("is not enabled in any of Claude Code's settings", enable)
	}
	return nil
}

// checkMarketplaceLoads asks the plugin's launcher and the client, which alone knows what its policy lets in.
func checkMarketplaceLoads(ctx context.Context) []harness.Finding {
	if !marketplacePrevails() {
		return nil
	}
	m, _ := findMarketplaceInstall()
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	said, err := exec.CommandContext(ctx, m.launcher(), "--version").CombinedOutput()
	if err != nil {
		return m.finding("does not run here: "+cmp.Or(strings.TrimSpace(string(said)), err.Error()), "install it again")
	}
	// A client that is not on the PATH, such as an editor's, is not asked.
	client := harness.FindProgram(program, programDirs)
	list, _ := exec.CommandContext(ctx, client, "plugin", "list", "--json").Output()
	listed := gjson.GetBytes(list, fmt.Sprintf("#(id==%q)", MarketplaceID))
	if refusal := listed.Get("errors.0").Str; refusal != "" {
		return m.finding("is not loaded: "+refusal, "mend that")
	}
	return nil
}

func (m marketplaceInstall) finding(problem, fix string) []harness.Finding {
	return []harness.Finding{{
		Problem: "the plugin from the marketplace " + problem,
		Fix:     fmt.Sprintf("%s, or run `%s` and then `agent-guard install %s`", fix, m.removal(), name),
	}}
}
