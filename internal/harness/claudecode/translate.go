package claudecode

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-guard/internal/guard"
)

var origins = map[guard.Origin]guard.Origin{
	"composer":          guard.FromPerson,
	"bridge":            guard.FromPerson,
	"sdk":               guard.FromHeadless,
	"scheduled-trigger": guard.FromSchedule,
	"auto-continuation": guard.FromContinuation,
	"task-notification": guard.FromNotification,
	"peer":              guard.FromNotification,
	"peer-send-message": guard.FromNotification,
	"projects-relay":    guard.FromNotification,
	"coordinator":       guard.FromNotification,
	"observer":          guard.FromNotification,
	// Idle notices and delivery receipts from other sessions come without a stamp.
	"unclassified": guard.FromNotification,
}

// labels names each tool's argument that only describes the call.
var labels = map[string]string{
	"Bash": "description", "PowerShell": "description", "Monitor": "description", "Agent": "description",
	"ScheduleWakeup": "reason", "SendMessage": "summary",
}

// edits names the argument that holds the file which a tool changes.
var edits = map[string]string{"Edit": "file_path", "Write": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}

// Translate implements harness.Harness.
func (Harness) Translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate, guard.Command:
		translateOrigin(e)
	case guard.ToolGate:
		translateCall(e)
	case guard.ToolResult:
		if strings.HasPrefix(e.Text, "<persisted-output>") {
			e.Text = savedOutput().ReplaceAllString(e.Text, "")
		}
	case guard.Response:
		// The client prices a model that it does not know, such as a local one, like one of its own.
		if !strings.Contains(strings.ToLower(e.Model), "claude") {
			e.TotalUSD = nil
		}
	case guard.TurnEnd:
		full := slices.ContainsFunc(e.Windows, func(w guard.Window) bool { return w.Percent >= 100 })
		e.LockedOut = e.Failed && (lockOut().MatchString(e.Text) || full && e.Text == "")
	}
}

var (
	// savedOutput matches the name, new each time, of the file to which a long output was moved.
	savedOutput = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tool-results[/\\]\S+`) })
	lockOut     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)hit your [\w -]*limit|usage limit reached|out of (extra )?usage`)
	})
)

func translateOrigin(e *guard.Event) {
	origin, known := origins[e.Origin]
	switch {
	case !known:
		origin = guard.FromElsewhere
	case origin == guard.FromHeadless && e.Attended:
		// The desktop app and editors are SDK hosts with a surface.
		origin = guard.FromPerson
	}
	e.Origin = origin
}

func translateCall(e *guard.Event) {
	if labels[e.Tool] == "" && edits[e.Tool] == "" {
		e.Schedules = e.Tool == "CronCreate"
		return
	}
	var input map[string]json.RawMessage
	if json.Unmarshal(e.Input, &input) != nil {
		return
	}
	text := func(key string) (value string) {
		_ = json.Unmarshal(input[key], &value)
		return value
	}
	if key := edits[e.Tool]; key != "" {
		e.Writes = []string{text(key)}
		return
	}
	e.Shell = text("command")
	e.Schedules = e.Tool == "ScheduleWakeup" && string(input["stop"]) != "true"
	delete(input, labels[e.Tool])
	e.Input, _ = json.Marshal(input)
}
