package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/platform"
	"agent-guard/internal/sys/textfile"
)

// The client lets a hook's "ask" outrank its own rules, so a yes would run a call that they deny. No question is
// therefore put at a tool of which any call may be denied. Whatever is in doubt counts as a denial.

// denials is the tools that some rule denies, for all their calls or for some.
type denials []string

const everyTool = "*"

// formerNames maps the other names under which the client's rules know a tool.
var formerNames = map[string]string{"ShellTool": shellTool, "search_file_content": "grep_search"}

func (d denials) cover(tool string) bool {
	return slices.ContainsFunc(d, func(name string) bool {
		return name == everyTool || cmp.Or(formerNames[name], name) == tool
	})
}

// findDenials reads the rules of a client that runs in a folder with these arguments.
func findDenials(dir string, args []string) (found denials) {
	project := filepath.Join(dir, ".gemini")
	policies := slices.Concat(flagValues(args, "--policy"), flagValues(args, "--admin-policy", "--adminPolicy"))
	found = narrowed(flagValues(args, "--allowed-tools", "--allowedTools"))
	for _, path := range settingsFiles(project) {
		settings := readSettings(path)
		found = append(found, deniedBySettings(settings)...)
		policies = slices.Concat(policies, listAt(settings, "policyPaths"), listAt(settings, "adminPolicyPaths"))
	}
	extensions := extensionDirs()
	for _, folder := range extensions {
		manifest := readSettings(filepath.Join(folder, "gemini-extension.json"))
		found = append(found, toolNames(listAt(manifest, "excludeTools"))...)
	}
	for _, folder := range append(extensions, systemDir(), configDir(), project) {
		policies = append(policies, filepath.Join(folder, "policies"))
	}
	for _, path := range policies {
		found = append(found, deniedByPolicies(resolve(dir, path))...)
	}
	return found
}

// extensionDirs returns the folders of the installed extensions. One that is linked stays in its own.
func extensionDirs() (folders []string) {
	root := filepath.Join(configDir(), "extensions")
	for _, name := range transcript.NamesIn(root) {
		folder := filepath.Join(root, name)
		if link := readSettings(filepath.Join(folder, ".gemini-extension-install.json")); link.Get("type").Str == "link" {
			folder = link.Get("source").Str
		}
		folders = append(folders, folder)
	}
	return folders
}

func systemDir() string {
	switch platform.Name {
	case platform.MacOS:
		return "/Library/Application Support/GeminiCli"
	case platform.Windows:
		return `C:\ProgramData\gemini-cli`
	}
	return "/etc/gemini-cli"
}

func settingsFiles(project string) []string {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(systemDir(), "settings.json"))
	defaults := filepath.Join(filepath.Dir(system), "system-defaults.json")
	defaults = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), defaults)
	return []string{system, defaults, settingsPath(), filepath.Join(project, "settings.json")}
}

// readSettings returns nothing for a file that the client cannot read either.
func readSettings(path string) gjson.Result { return gjson.ParseBytes(textfile.ReadJSON(path)) }

func listAt(settings gjson.Result, path string) (items []string) {
	for _, item := range settings.Get(path).Array() {
		items = append(items, item.Str)
	}
	return items
}

func deniedBySettings(settings gjson.Result) denials {
	if settings.Get("security.enableConseca").Bool() {
		return denials{everyTool}
	}
	// A tool that tools.core leaves out is not offered to the model at all.
	limited := slices.Concat(listAt(settings, "tools.allowed"), listAt(settings, "tools.core"))
	return append(toolNames(listAt(settings, "tools.exclude")), narrowed(limited)...)
}

// toolNames takes the arguments off entries such as run_shell_command(git).
func toolNames(entries []string) (names denials) {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "(")
		names = append(names, name)
	}
	return names
}

// narrowed returns the tools that are allowed for some arguments, which denies them for the others.
func narrowed(allowed []string) denials {
	return toolNames(slices.DeleteFunc(allowed, func(entry string) bool { return !strings.Contains(entry, "(") }))
}

// flagValues returns what follows a flag on a command line, up to the next flag, and split at commas.
func flagValues(args []string, flags ...string) (values []string) {
	follows := false
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			var flag string
			flag, arg, _ = strings.Cut(arg, "=")
			follows = slices.Contains(flags, flag)
		}
		if follows && arg != "" {
			values = append(values, strings.Split(arg, ",")...)
		}
	}
	return values
}

func resolve(dir, path string) string {
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		return filepath.Join(harness.Folder("GEMINI_CLI_HOME"), rest)
	}
	if path = os.ExpandEnv(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// deniedByPolicies reads a policy file, or those in a folder.
func deniedByPolicies(path string) (found denials) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return deniedByPolicy(path)
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".toml") {
			found = append(found, deniedByPolicy(filepath.Join(path, entry.Name()))...)
		}
	}
	return found
}

type policyRule struct {
	// ToolName is a name or a list of names.
	ToolName any
	Decision string
	McpName  string
}

func deniedByPolicy(path string) (found denials) {
	data, _ := textfile.Read(path)
	var policy struct {
		Rule     []policyRule
		Checkers []policyRule `toml:"safety_checker"`
	}
	if toml.Unmarshal(data, &policy) != nil {
		return denials{everyTool}
	}
	denies := slices.DeleteFunc(policy.Rule, func(r policyRule) bool { return r.Decision != "deny" })
	for _, rule := range append(denies, policy.Checkers...) {
		found = append(found, rule.tools()...)
	}
	return found
}

// tools leaves out those of MCP servers, at which no question is put.
func (r policyRule) tools() (names []string) {
	if r.McpName != "" {
		return nil
	}
	list, isList := r.ToolName.([]any)
	if !isList {
		list = []any{r.ToolName}
	}
	for _, item := range list {
		name, _ := item.(string)
		names = append(names, cmp.Or(name, everyTool))
	}
	return names
}
