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
)

const (
	pluginID = "agent-guard@skills-dir"
	// rival is the mod that registers the same slash command and reads the same variables.
	rival = "agent-usage-guard@"

	versionTimeout = 10 * time.Second
)

type version [3]int

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// oldestClient is the first version that runs mods.
var oldestClient = version{2, 1, 287}

// checkVersion finds a client that is too old. One that is not on the PATH, such as an editor's, is not judged.
func checkVersion(ctx context.Context, client string) []harness.Finding {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	output, _ := exec.CommandContext(ctx, client, "--version").Output()
	var v version
	_, err := fmt.Sscanf(string(output), "%d.%d.%d", &v[0], &v[1], &v[2])
	if err != nil || slices.Compare(v[:], oldestClient[:]) >= 0 {
		return nil
	}
	return []harness.Finding{{
		Problem: fmt.Sprintf("Claude Code %s runs no mods, which came with %s", v, oldestClient),
		Fix:     "run `claude update`, or `agent-guard install claude-code --hooks`",
	}}
}

func checkSettings() (findings []harness.Finding) {
	plugins := map[string]any{}
	for _, file := range settingsFiles() {
		maps.Copy(plugins, file.EnabledPlugins)
	}
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		enabled := plugins[id] != false
		switch {
		case id == pluginID && !enabled:
			findings = append(findings, harness.Finding{
				Problem: "the mod is disabled in Claude Code's settings",
				Fix:     "run `claude plugin enable " + pluginID + "`",
			})
		case strings.HasPrefix(id, rival) && enabled:
			findings = append(findings, harness.Finding{
				Problem: "the agent-usage-guard mod is enabled too, and it owns /agent-guard",
				Fix:     "run `claude plugin uninstall " + id + "`; your AGENT_GUARD_* settings carry over",
			})
		}
	}
	return findings
}
