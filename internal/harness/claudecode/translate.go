package claudecode

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
	"agent-guard/internal/sys/jsonscan"
)

var toolTable = tools.Table{
	{Name: "Bash", Shell: "command"},
	{Name: "PowerShell", Shell: "command"},
	{Name: "Monitor", Shell: "command"},
	{Name: "Edit", File: "file_path"},
	{Name: "Write", File: "file_path"},
	{Name: "MultiEdit", File: "file_path"},
	{Name: "NotebookEdit", File: "notebook_path"},
	{Name: "Agent", StartsAgent: true, Label: "description"},
	{Name: "Task", StartsAgent: true},
	{Name: "Workflow", StartsAgent: true},
	{Name: "SendMessage", Label: "summary"},
	{Name: "AskUserQuestion", AsksPerson: true},
	{Name: "ExitPlanMode", AsksPerson: true},
	{Name: "CronCreate", Schedules: true},
	{Name: "ScheduleWakeup", Schedules: true, Label: "reason", Unless: cancelsWakeUp},
}

func cancelsWakeUp(input []byte) bool { return jsonscan.Field(input, "stop").Bool() }

func translate(e *guard.Event) {
	switch e.Kind {
	case guard.PromptGate, guard.Command:
		translateOrigin(e)
		e.Text = withoutOwnIDs(e.Text)
	case guard.ToolGate:
		toolTable.Translate(e)
		if e.Tool == "Read" {
			e.Input = []byte(withoutOwnIDs(string(e.Input)))
		}
	case guard.ToolResult:
		e.Text = withoutOwnIDs(e.Text)
		tools.FailIfUnanswered(e, "No response after ", "The user did not answer")
	case guard.Response:
		// The client prices a model that it does not know, such as a local one, like one of its own.
		e.PricedAsClaude = true
	case guard.TurnEnd:
		full := slices.ContainsFunc(e.Windows, func(w guard.Window) bool { return w.Percent >= 100 })
		e.LockedOut = e.Failed && (lockOut().MatchString(e.Text) || full && e.Text == "")
	}
}

var lockOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)hit your [\w -]*limit|usage limit reached|out of (extra )?usage`)
})

// isFeedback reports whether a notification is a Stop hook that wakes the loop, or a goal that checks on it. Neither
// comes from a task.
func isFeedback(prompt string) bool {
	head := prompt[:min(len(prompt), searchedHead)]
	if !strings.HasPrefix(head, "<task-notification>\n<summary>") {
		return false
	}
	return strings.Contains(head, "Stop hook") || strings.Contains(head, "Goal check-in")
}

// translateOrigin replaces the client's stamp on a prompt.
func translateOrigin(e *guard.Event) {
	switch e.Origin {
	case "composer", "bridge":
		e.Origin = guard.FromPerson
	case "sdk":
		// Scripts are SDK hosts, and so are the desktop app and editors.
		e.Origin = ""
		tools.DefaultOrigin(e)
	case "scheduled-trigger":
		e.Origin = guard.FromSchedule
	case "auto-continuation":
		e.Origin = guard.FromContinuation
	case "task-notification", "peer", "peer-send-message", "projects-relay", "coordinator", "observer":
		e.Origin = guard.FromNotification
		if isFeedback(e.Text) {
			e.Origin = guard.FromContinuation
		}
	case "unclassified":
		// Idle notices and delivery receipts from other sessions come without a stamp.
		e.Origin = guard.FromNotification
	default:
		e.Origin = guard.FromElsewhere
	}
}
