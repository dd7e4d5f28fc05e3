package claudecode

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/jsonscan"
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
var labels = map[string]string{"Agent": "description", "ScheduleWakeup": "reason", "SendMessage": "summary"}

var shells = []string{"Bash", "PowerShell", "Monitor"}

// edits names the argument that holds the file which a tool changes.
var edits = map[string]string{"Edit": "file_path", "Write": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}

func translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate, guard.Command:
		translateOrigin(e)
		e.Text = withoutTaskIDs(e.Text)
	case guard.ToolGate:
		translateCall(e)
	case guard.ToolResult:
		e.Text = withoutTaskIDs(e.Text)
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
	taskID = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`tool-results[/\\][\w-]+\.|tasks[/\\]+\w+\.output|with ID: \w+|<(task|tool-use)-id>[^<]*`)
	})
	lockOut = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)hit your [\w -]*limit|usage limit reached|out of (extra )?usage`)
	})
)

// withoutTaskIDs removes the names, new each time, that the client gives to background commands and saved outputs.
func withoutTaskIDs(text string) string {
	head := text[:min(len(text), 1000)]
	if !strings.Contains(head, ".output") && !strings.HasPrefix(head, "<persisted-output>") {
		return text
	}
	return taskID().ReplaceAllString(head, "") + text[len(head):]
}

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
	e.Label = labels[e.Tool]
	e.Schedules = e.Tool == "CronCreate" || e.Tool == "ScheduleWakeup" && !jsonscan.Field(e.Input, "stop").Bool()
	switch {
	case edits[e.Tool] != "":
		e.Writes = []string{jsonscan.Field(e.Input, edits[e.Tool]).Text()}
	case slices.Contains(shells, e.Tool):
		e.Shell = jsonscan.Field(e.Input, "command").Text()
	case e.Tool == "Read":
		e.Input = []byte(withoutTaskIDs(string(e.Input)))
	}
}
