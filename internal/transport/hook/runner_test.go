package hook

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/price"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/sys/proc"
)

// fake is an adapter whose transcript has a model's name on each line, and whose call means its events.
type fake struct {
	transcript string
	events     []guard.Event
	panics     bool
	skips      bool
	verdict    guard.Verdict
}

func (a *fake) Parse(*Call) (bool, error) { return true, nil }
func (a *fake) Session(*Call) string      { return "session" }

func (a *fake) Events(call *Call) (events []*guard.Event) {
	if a.skips {
		call.Memo.Skip(a.transcript)
	}
	call.Memo.Follow(a.transcript, func(line []byte) {
		model, _, _ := strings.Cut(string(line), " ")
		events = append(events, &guard.Event{Kind: guard.Response, Model: model, Usage: &guard.Usage{Input: 1e6}})
	})
	if a.panics {
		panic("a mistake")
	}
	for _, event := range a.events {
		events = append(events, &event)
	}
	return events
}

func (a *fake) Answer(_ *Call, verdict guard.Verdict) any {
	a.verdict = verdict
	return nil
}

type rig struct {
	*testing.T
	Runner
	dir, transcript string
}

func newRig(t *testing.T, values map[string]string) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir()}
	r.transcript = filepath.Join(r.dir, "transcript")
	r.Engine = engine.New(r.dir, config.Resolve(config.Layer{Values: values, Prices: price.Overrides{"dear": {Input: 40}}}))
	r.Self, _ = proc.Find(os.Getpid())
	r.Caller = engine.Caller{Harness: "test", Process: r.Self}
	r.Caller.Lacks = guard.Lacks{Dialog: true, RequestGate: true, EndReports: true}
	return r
}

func (r *rig) hook(events ...guard.Event) guard.Verdict {
	return r.run(&fake{transcript: r.transcript, events: events})
}

func (r *rig) run(a *fake) guard.Verdict {
	r.Adapter = a
	r.Runner.Run(&Call{}, strings.NewReader(""), io.Discard)
	return a.verdict
}

func (r *rig) write(text string) {
	old, _ := os.ReadFile(r.transcript)
	if err := os.WriteFile(r.transcript, append(old, text...), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) expectSpent(want float64) {
	r.Helper()
	status, err := r.Engine.Status("")
	if err != nil || len(status.Sessions) != 1 || status.Sessions[0].USD != want {
		r.Errorf("want $%v: %+v, %v", want, status.Sessions, err)
	}
}

func (r *rig) freeze() (thaw func()) {
	unlock, err := filelock.New(filepath.Join(r.dir, "state.lock"), time.Minute).Acquire()
	if err != nil {
		r.Fatal(err)
	}
	return func() {
		unlock()
		for range 1000 {
			if r.Engine.Probe() == nil {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

var (
	start = guard.Event{Kind: guard.SessionStart}
	tool  = guard.Event{Kind: guard.ToolGate, Tool: "Read", InferResponse: true}
	agent = guard.Event{Kind: guard.AgentGate}
)

func TestSpendThatMeetsAFaultIsCountedLater(t *testing.T) {
	r := newRig(t, nil)
	r.hook(start)
	r.write("dear\n")
	thaw := r.freeze()
	frozen := r.hook(tool)
	thaw()
	for _, got := range []guard.Verdict{frozen, r.run(&fake{transcript: r.transcript, panics: true})} {
		if got.Action != guard.Allow || len(got.Notices) != 1 || !strings.Contains(got.Notices[0], "unguarded") {
			t.Errorf("%+v", got)
		}
	}
	r.expectSpent(0)
	if got := r.hook(tool); got.Action != guard.Stop {
		t.Errorf("%+v", got)
	}
	r.expectSpent(40)
}

func TestLargeFirstResponseIsCounted(t *testing.T) {
	large := "dear " + strings.Repeat("x", 3*backlog) + "\n"
	t.Run("in a session that is joined in the middle", func(t *testing.T) {
		r := newRig(t, nil)
		r.write("dear from long ago\n" + large + "free\n")
		r.hook(tool)
		r.expectSpent(40)
	})
	t.Run("in a new file of a known session", func(t *testing.T) {
		r := newRig(t, nil)
		r.write("free\n")
		r.hook(start)
		r.transcript += "-of-an-agent"
		r.write(large + large + "dear and unfinished")
		r.hook(tool)
		r.expectSpent(80)
		r.write("\n")
		r.hook(tool)
		r.expectSpent(120)
	})
}

func TestSecondProcessSkipsNoneOfTheFirstOnesSpend(t *testing.T) {
	r := newRig(t, nil)
	r.write("dear before the guard came\n")
	r.run(&fake{transcript: r.transcript, skips: true, events: []guard.Event{start}})
	r.write("dear\n")
	r.Caller.Process, _ = proc.Find(os.Getppid())
	r.run(&fake{transcript: r.transcript, skips: true, events: []guard.Event{start}})
	r.hook(tool)
	status, _ := r.Engine.Status("")
	if len(status.Sessions) != 2 || status.Sessions[0].USD+status.Sessions[1].USD != 40 {
		t.Errorf("%+v", status.Sessions)
	}
}

func TestBadLineCostsOnlyItself(t *testing.T) {
	r := newRig(t, nil)
	r.write(strings.Repeat("m", 300) + "\ndear\n")
	if got := r.hook(tool); got.Action != guard.Stop || !strings.Contains(fmt.Sprint(got.Notices), "longer than") {
		t.Errorf("%+v", got)
	}
	if got := r.hook(tool); len(got.Notices) > 0 {
		t.Errorf("%+v", got)
	}
	r.expectSpent(40)
}

func TestAgentPastItsLimitGetsItsNoteBeforeItsStop(t *testing.T) {
	r := newRig(t, map[string]string{"SESSION_TOKENS_MAX": "1000"})
	step := func(n int) guard.Verdict {
		return r.hook(
			guard.Event{Kind: guard.Response, Loop: "a", Usage: &guard.Usage{Input: 2000}},
			guard.Event{Kind: guard.ToolResult, Loop: "a", Ticket: fmt.Sprint(n - 1), Failed: true},
			guard.Event{Kind: guard.RequestGate, Loop: "a"},
			guard.Event{Kind: guard.ToolGate, Loop: "a", Ticket: fmt.Sprint(n), Shell: fmt.Sprint("work ", n)})
	}
	if got := step(1); got.Action != guard.Allow || !strings.Contains(got.Note, "hand back") {
		t.Errorf("%+v", got)
	}
	step(2)
	step(3)
	if got := step(4); got.Action != guard.Stop {
		t.Errorf("%+v", got)
	}
}

func TestAgentWaitsOutAFrozenStateAndIsRefusedAfterAMinute(t *testing.T) {
	r := newRig(t, nil)
	now := time.Now()
	r.Engine.Now = func() time.Time { return now }
	thaw := r.freeze()
	sleeps := 0
	r.Sleep = func(longest time.Duration, _ int64) bool {
		now = now.Add(longest)
		sleeps++
		return sleeps < 1000
	}
	got := r.hook(tool, agent)
	holder := fmt.Sprint("process ", os.Getpid())
	if got.Action != guard.Refuse || sleeps != 60 || runtime.GOOS == "linux" && !strings.Contains(got.Notices[0], holder) {
		t.Errorf("after %d sleeps: %+v", sleeps, got)
	}

	now = now.Add(time.Hour)
	r.Sleep = func(time.Duration, int64) bool {
		thaw()
		return true
	}
	got = r.hook(tool, agent)
	status, _ := r.Engine.Status("")
	if got.Action != guard.Allow || len(got.Notices) > 0 || status.Limits[0].Used != 1 {
		t.Errorf("once the holder has let go: %+v, %+v", got, status.Limits[0])
	}
}
