// Package hook guards the harnesses that run a command for each event.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

const (
	// Timeout is what to give a hook that may wait: longer than any wait that the settings allow.
	Timeout = 2*time.Hour + 5*time.Minute
	// payloadLimit is the size of the largest event that is decided.
	payloadLimit = 64<<20 + 64<<10
)

// ErrForeign from an adapter means that another harness ran a hook that was not meant for it.
var ErrForeign = errors.New("another harness ran this hook")

// Adapter translates for one harness. It holds no rule.
type Adapter interface {
	// Session returns the id of the root session, or "" for a call that is not meant for this adapter.
	Session(*Call) (string, error)
	// Events returns what the call means, in order. Their session is filled in, and a gate's ticket if it has none.
	Events(*Call) ([]*guard.Event, error)
	// Answer returns the exact JSON value for a verdict, or nil to print nothing. The action is allow, refuse,
	// drop or stop. Notices are for the person alone.
	Answer(*Call, guard.Verdict) any
}

// Rememberer is an Adapter that must carry some verdicts over to a later hook.
type Rememberer interface {
	// Remember is called before Answer, with the Memo open, for an agent's gate and for any verdict that is more than a plain allow.
	Remember(*Call, guard.Verdict)
}

// Call is one run of a hook.
type Call struct {
	// Args is what followed the harness's name on the command line.
	Args    []string
	Payload []byte
	// Owner is the harness's process.
	Owner proc.Info
	// Memo is set from Events on.
	Memo *Memo
	// DefersWait, set by Events, lets through a call whose agent is queued. The adapter must bring the agent's
	// ticket to the gate again from a hook that may wait, or cancel it.
	DefersWait bool
	// Meanwhile, if Events sets it, returns the reports that have come up during a wait, and that may end it.
	Meanwhile func(*Memo) []*guard.Event

	// ownerMemo is the path of the memo that the sessions of the harness's process share.
	ownerMemo string
}

// WithOwnerMemo lends the memo of the harness's process. Unlike the session's, it can be had in Session and in Answer.
func (c *Call) WithOwnerMemo(use func(*Memo)) error {
	memo, err := openMemo(c.ownerMemo)
	if err != nil {
		return err
	}
	use(memo)
	return memo.close()
}

// Lines is an answer of several JSON values, one a line.
type Lines []any

var shells = []string{"sh", "bash", "dash", "zsh", "ash", "fish", "cmd.exe", "powershell.exe", "pwsh", "pwsh.exe"}

// Owner returns the nearest process above this one that is not a shell.
func Owner(pid int) proc.Info {
	info, _ := proc.Inspect(pid)
	for range 8 {
		var ok bool
		if info, ok = proc.Inspect(info.Parent); !ok || !slices.Contains(shells, info.Name) {
			break
		}
	}
	return info
}

// Runner decides one call.
type Runner struct {
	Engine  *engine.Engine
	Caller  engine.Caller
	Adapter Adapter
	// Greeting returns what a person should know when they open a session.
	Greeting func() []string
	// Working is called whenever the hook is known not to hang, with how long it will now sleep.
	Working func(sleep time.Duration)
}

// Run reads the payload and prints the answer. Whatever goes wrong, the harness goes on.
func (r *Runner) Run(call *Call, in io.Reader, out io.Writer) {
	call.ownerMemo = filepath.Join(r.Engine.MemoDir(), fileName(fmt.Sprint(call.Owner.Process)))
	verdict, err := r.decide(call, in)
	if errors.Is(err, ErrForeign) {
		r.Engine.NoteTrouble("foreign-hook", err.Error())
		return
	} else if err != nil {
		r.Engine.NoteTrouble("hook-"+r.Caller.Harness, "an event from "+r.Caller.Harness+" was let through unchecked: "+err.Error())
		verdict = guard.Verdict{Action: guard.Allow, Notices: []string{"this session is unguarded: " + err.Error()}}
	}
	answer := r.Adapter.Answer(call, verdict)
	lines, several := answer.(Lines)
	if !several && answer != nil {
		lines = Lines{answer}
	}
	for _, line := range lines {
		_ = json.NewEncoder(out).Encode(line)
	}
}

func (r *Runner) decide(call *Call, in io.Reader) (verdict guard.Verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in agent-guard: %v", cause)
		}
	}()
	verdict.Action = guard.Allow
	if call.Payload, err = io.ReadAll(io.LimitReader(in, payloadLimit+1)); err != nil || r.Engine.Config.Mode == guard.Off {
		return verdict, err
	} else if len(call.Payload) > payloadLimit {
		_, _ = io.Copy(io.Discard, in)
		return verdict, fmt.Errorf("it is over %d MiB", payloadLimit>>20)
	}
	session, err := r.Adapter.Session(call)
	if err != nil || session == "" {
		return verdict, err
	}
	if call.Memo, err = openMemo(filepath.Join(r.Engine.MemoDir(), fileName(r.Caller.Harness+session))); err != nil {
		return verdict, err
	}
	defer func() { err = cmp.Or(err, call.Memo.close()) }()
	events, err := r.Adapter.Events(call)
	for i, event := range events {
		event.Session = session
		if event.Ticket == "" && (r.Caller.Lacks.Awaits(event.Kind) || event.Kind == guard.RequestGate) {
			event.Ticket = fmt.Sprint(time.Now().UnixNano(), "-", i)
		}
		err = cmp.Or(err, event.Validate())
	}
	if err != nil {
		return verdict, err
	}
	if verdict, err = r.pass(call, events); err != nil {
		return verdict, err
	}
	if verdict.Action != guard.Allow || verdict.Note != "" || slices.ContainsFunc(events, func(e *guard.Event) bool { return e.Kind == guard.AgentGate }) {
		err = r.remember(call, verdict)
	}
	return verdict, err
}

// remember opens the memo afresh, since other hooks have had it during any wait.
func (r *Runner) remember(call *Call, verdict guard.Verdict) error {
	adapter, ok := r.Adapter.(Rememberer)
	if !ok {
		return nil
	} else if err := call.Memo.close(); err != nil {
		return err
	}
	memo, err := openMemo(call.Memo.lock.Path())
	if err == nil {
		call.Memo = memo
		adapter.Remember(call, verdict)
	}
	return err
}

// pass takes the events through their gates, up to the first that is not allowed.
func (r *Runner) pass(call *Call, events []*guard.Event) (whole guard.Verdict, err error) {
	whole.Action = guard.Allow
	var opened []*guard.Event
	for len(events) > 0 && whole.Action == guard.Allow && err == nil {
		n := 1 + slices.IndexFunc(events, func(e *guard.Event) bool { return r.Caller.Lacks.Awaits(e.Kind) })
		if n == 0 {
			n = len(events)
		}
		last := *events[n-1]
		if slices.ContainsFunc(events[:n], func(e *guard.Event) bool { return e.Kind == guard.SessionStart && e.Attended }) {
			whole.Notices = append(whole.Notices, r.Greeting()...)
		}
		var verdict guard.Verdict
		verdict, err = r.settle(call, events[:n])
		whole.Note, whole.Notices = strings.TrimSpace(whole.Note+"\n"+verdict.Note), append(whole.Notices, verdict.Notices...)
		if r.Caller.Lacks.Awaits(last.Kind) {
			whole.Action, whole.Text, whole.Reasons = verdict.Action, verdict.Text, verdict.Reasons
		}
		if last.Kind == guard.ToolGate && whole.Action == guard.Allow {
			opened = append(opened, &guard.Event{Kind: guard.ToolResult, Session: last.Session, Loop: last.Loop, Attended: last.Attended, Ticket: last.Ticket})
		}
		events = events[n:]
	}
	// A call whose agent is refused never runs, so the harness reports no result.
	if err == nil && whole.Action != guard.Allow && len(opened) > 0 {
		var closed guard.Verdict
		closed, err = r.Engine.Handle(r.Caller, opened...)
		whole.Note = strings.TrimSpace(whole.Note + "\n" + closed.Note)
	}
	return whole, err
}

// settle decides events, and sits out the last one's wait in this process.
func (r *Runner) settle(call *Call, events []*guard.Event) (guard.Verdict, error) {
	gate := *events[len(events)-1]
	var notices []string
	for {
		bell := r.Engine.Bell()
		verdict, err := r.Engine.Handle(r.Caller, events...)
		notices = append(notices, verdict.Notices...)
		if verdict.Notices = notices; err != nil || verdict.RetryMS == 0 {
			return verdict, err
		} else if call.DefersWait && gate.Kind == guard.AgentGate {
			return guard.Verdict{Action: guard.Allow, Notices: notices}, nil
		}
		// The session's other hooks go on meanwhile.
		if err := call.Memo.close(); err != nil {
			return verdict, err
		}
		sleep := time.Duration(verdict.RetryMS) * time.Millisecond
		r.Working(sleep)
		if r.Engine.Sleep(sleep, bell); !proc.Alive(call.Owner.Process) {
			return guard.Verdict{Action: guard.Allow}, nil
		}
		events = append(call.news(gate.Session), new(gate))
	}
}

// news returns what Meanwhile reports. If the memo cannot be had, the next turn of the wait tries again.
func (c *Call) news(session string) []*guard.Event {
	if c.Meanwhile == nil {
		return nil
	}
	memo, err := openMemo(c.Memo.lock.Path())
	if err != nil {
		return nil
	}
	c.Memo = memo
	return slices.DeleteFunc(c.Meanwhile(memo), func(e *guard.Event) bool {
		e.Session = session
		return e.Validate() != nil
	})
}
