package codex

import (
	"os"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/hookjson"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
)

// No answer to a tool's hook can end a turn, so a stop is only a refusal of each call. If the model has read one and
// calls again, `codex exec` is interrupted. A stop takes three steps to get there: Remember notes the verdict, the
// transcript shows a call's output, and then it shows the start of another response.

// Remember implements hook.Rememberer.
func (a *adapter) Remember(call *hook.Call, v guard.Verdict) {
	if v.Action == guard.Stop && a.Event == "PreToolUse" {
		m := loadMemory(call)
		m.loopOf(a.Agent).StopGiven = true
		m.save()
	}
}

// Answer implements hook.Adapter.
func (a *adapter) Answer(call *hook.Call, v guard.Verdict) any {
	if v.Action == guard.Stop && a.loop != nil && a.loop.StopRead && a.session.Headless {
		interrupt(call.Owner)
	}
	event := hookjson.Event{Name: a.Event}
	switch a.Event {
	case "UserPromptSubmit":
		event.Decision = "block"
		event.TakesNote = true
	case "PreToolUse":
		event.DeniesCall = true
		event.TakesNote = true
	case "PostToolUse":
		event.TakesNote = true
	case "PreCompact":
		event.Halts = true
	case "SessionEnd":
		event.Silent = true
	}
	return event.Answer(v)
}

// interrupt does what Ctrl-C does to `codex exec`: it ends the turn, and leaves the session fit to be resumed.
func interrupt(owner proc.Info) {
	if !strings.HasPrefix(owner.Name, "codex") || !proc.Alive(owner.Process) {
		return
	}
	if process, err := os.FindProcess(owner.PID); err == nil {
		_ = process.Signal(os.Interrupt)
	}
}
