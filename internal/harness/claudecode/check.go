package claudecode

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-guard/internal/harness"
)

const (
	pluginID = "agent-guard@skills-dir"
	// rival is the mod that registers the same slash command and reads the same variables.
	rival = "agent-usage-guard@"
)

// oldestClient is the first version that runs mods.
var oldestClient = harness.Version{2, 1, 287}

// checkVersion finds a client that is too old. One that is not on the PATH, such as an editor's, is not judged.
func checkVersion(ctx context.Context, client string) []harness.Finding {
	v, isOlder := harness.OlderVersion(ctx, client, oldestClient)
	if !isOlder {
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
		case id == pluginID && !enabled && !marketplacePrevails():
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
	return append(findings, checkMarketplace()...)
}
