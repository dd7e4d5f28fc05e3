package claudecode

import "fmt"

// compactionMargin is how far below its auto-compact window the client compacts.
const compactionMargin = 33_000

func compactAt(tokens int64) string {
	return fmt.Sprintf("Set `\"autoCompactWindow\": %d` in `%s`. It compacts %dk below that window.",
		tokens+compactionMargin, settingsPath(), compactionMargin/1000)
}

// agentsOn needs both variables. Without the second, Explore, Plan and any agent that names a model stay as they are.
func agentsOn(family string) string {
	return fmt.Sprintf("Set `\"CLAUDE_CODE_SUBAGENT_MODEL\": %q` and `\"CLAUDE_CODE_SUBAGENT_MODEL_FORCE\": \"1\"` "+
		"under `\"env\"` in `%s`.", family, settingsPath())
}
