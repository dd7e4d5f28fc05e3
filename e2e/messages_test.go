package e2e

import (
	"strings"
	"testing"
)

func TestStopGivesItsCauseOnceOnTheScreen(t *testing.T) {
	term := newBox(t, inOrder(failing(9)...), "TOOL_FAILURE_MAX=1", "REFUSALS_MAX=2").attend().narrow(40)
	term.send("go")
	term.see("agent-guard: stopped: every call was refused", "Your next prompt carries on")
	equal(t, "mentions of the cause", strings.Count(term.screen(), "every call was refused"), 1)
}
