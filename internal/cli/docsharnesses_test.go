package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
)

// attachment is a harness, guarded in one of the ways that it can be.
type attachment struct {
	harness.Manual
	through string
	lacks   guard.Lacks
}

func attachments() (found []attachment) {
	for _, h := range all.Harnesses() {
		manual := h.Manual
		if manual.Page != "" {
			manual.Title = fmt.Sprintf("[%s](%s)", manual.Title, manual.Page)
		}
		hooked := attachment{manual, "Command hooks", h.HookLacks}
		if h.Plugin != nil {
			manual.Unreported = nil
			found = append(found, attachment{manual, "The guard's " + h.Plugin.Noun, h.BridgeLacks})
			hooked.Title += ", `install --hooks`"
		}
		if h.Hooks != nil {
			found = append(found, hooked)
		}
	}
	return found
}

func yesUnless(lacked bool) string {
	if lacked {
		return "No"
	}
	return "Yes"
}

func harnessTable() [][]string {
	rows := [][]string{{"Harness", "Attaches through", "Asks you", "Parks until a reset", "`/agent-guard`", "A stop"}}
	for _, a := range attachments() {
		stop := "Sends no further request"
		if a.lacks.RequestGate {
			stop = a.Stop
		}
		rows = append(rows, []string{
			a.Title, a.through, cmp.Or(a.Asks, yesUnless(a.lacks.Dialog)), cmp.Or(a.Parks, yesUnless(a.lacks.PlanWindows)),
			yesUnless(a.lacks.Slash), stop,
		})
	}
	return rows
}

func idleRulesTable() [][]string {
	rows := [][]string{{"Harness", "Rules that cannot trip"}}
	for _, a := range attachments() {
		idle := slices.Clone(a.Unreported)
		if a.lacks.PlanWindows {
			idle = append(idle, "plan", "plan-full", "burn", "reserve", "low-priority")
		}
		if a.lacks.Agents {
			idle = append(idle, "agent-tokens", "burn", "ceiling", "concurrency", "depth", "fuse", "plan", "session-starts",
				"session-tokens")
		}
		if len(idle) > 0 {
			rows = append(rows, []string{a.Title, "`" + strings.Join(idle, "`, `") + "`"})
		}
	}
	return rows
}
