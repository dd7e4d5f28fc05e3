package claudecode

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/hookfile"
)

const (
	pluginID = "agent-guard@skills-dir"
	// rival is the mod that registers the same slash command and reads the same variables.
	rival     = "agent-usage-guard@"
	reinstall = "run `agent-guard install claude-code`"
)

// oldestClient is the first version that runs mods.
var oldestClient = []int{2, 1, 287}

func check(ctx context.Context) []harness.Finding {
	var findings []harness.Finding
	add := func(fix, format string, args ...any) {
		findings = append(findings, harness.Finding{Problem: fmt.Sprintf(format, args...), Fix: fix})
	}
	binary := installedBinary()
	hooked := hookfile.Binary(settingsPath())
	if hooked != "" {
		findings = harness.CheckHooks(settingsPath(), hookEntries, "claude-code --hooks")
	}
	if _, err := exec.LookPath(binary); binary == "" {
		if hooked == "" {
			add(reinstall, "the guard is not installed in %s", configDir())
		}
	} else if err != nil {
		add(reinstall, "the mod calls %s, which is missing or cannot be run", binary)
	} else if len(outdated(modFiles(binary))) > 0 {
		add(reinstall, "the mod in %s is damaged or from another version", modDir())
	}
	if problem := checkVersion(ctx); problem != nil && hooked == "" {
		findings = append(findings, *problem)
	}
	plugins := map[string]any{}
	for _, file := range settingsFiles() {
		maps.Copy(plugins, file.EnabledPlugins)
		if file.DisableAllHooks {
			add("remove that setting", "%s sets disableAllHooks, which turns mods and hooks off", file.path)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		switch enabled := plugins[id] != false; {
		case id == pluginID && !enabled:
			add("run `claude plugin enable "+pluginID+"`", "the mod is disabled in Claude Code's settings")
		case strings.HasPrefix(id, rival) && enabled:
			add("run `claude plugin uninstall "+id+"`; your AGENT_GUARD_* settings carry over",
				"the agent-usage-guard mod is enabled too, and it owns /agent-guard")
		}
	}
	return findings
}

// checkVersion finds a client that is too old. One that is not on the PATH, such as an editor's, is not judged.
func checkVersion(ctx context.Context) *harness.Finding {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, harness.FindProgram("claude", programDirs), "--version").Output()
	v := make([]int, 3)
	if _, err := fmt.Sscanf(string(output), "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil || slices.Compare(v, oldestClient) >= 0 {
		return nil
	}
	return &harness.Finding{
		Problem: fmt.Sprintf("Claude Code %d.%d.%d runs no mods, which came with %d.%d.%d", v[0], v[1], v[2], oldestClient[0], oldestClient[1], oldestClient[2]),
		Fix:     "run `claude update`, or `agent-guard install claude-code --hooks`",
	}
}
