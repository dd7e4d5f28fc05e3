package engine_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/price"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/transport/hook"
)

// These tests play hook harnesses through the hook runner and the engine: several processes, some on one
// conversation, with interrupted waits, kills and a store that fails.

// TestMain fixes the seed, so that a failure is the same everywhere. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20270102")
	_ = flag.Set("rapid.checks", "120")
	_ = flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// faultyStore is a store in memory that can be made to fail.
type faultyStore struct {
	content store.MemoryTx
	fault   string
}

func (s *faultyStore) Update(change func(store.Tx) error) error {
	draft := maps.Clone(s.content)
	switch s.fault {
	case "frozen":
		return &filelock.HeldError{}
	case "full":
		return errors.Join(change(draft), syscall.ENOSPC)
	case "repeats":
		_ = change(maps.Clone(s.content))
	}
	err := change(draft)
	if err == nil {
		s.content = draft
	}
	return err
}

func (s *faultyStore) works() bool { return s.fault == "" || s.fault == "repeats" }

// scripted is an adapter whose call means these events, and whose transcript has a line for each dollar spent.
type scripted struct {
	*process
	events  []guard.Event
	verdict guard.Verdict
}

func (a *scripted) Parse(*hook.Call) (bool, error) { return true, nil }
func (a *scripted) Session(*hook.Call) string      { return a.conversation }

func (a *scripted) Events(call *hook.Call) (events []*guard.Event) {
	call.Memo.Follow(a.transcript, func([]byte) {
		events = append(events, &guard.Event{Kind: guard.Response, Model: "dollar", Usage: &guard.Usage{Input: 1e6}})
	})
	for _, event := range a.events {
		events = append(events, &event)
	}
	return events
}

func (a *scripted) Answer(_ *hook.Call, verdict guard.Verdict) any {
	a.verdict = verdict
	return nil
}

// process is a harness process, with the agents that it believes to be running.
type process struct {
	id                       guard.Process
	conversation, transcript string
	agents                   []string
}

// hookRun is a hook that has begun. It goes on to its next sleep at each call of resume.
type hookRun struct {
	*scripted
	self   guard.Process
	ticket string
	resume func() (struct{}, bool)
	kill   func()
}

type site struct {
	*rapid.T
	engine    *engine.Engine
	store     *faultyStore
	dir       string
	now       time.Time
	serial    int
	dead      map[guard.Process]bool
	processes []*process
	waiting   []*hookRun
	written   int
}

func newSite(t *rapid.T, dir string, limit int) *site {
	s := &site{T: t, dir: dir, now: time.Now(), dead: map[guard.Process]bool{}}
	s.store = &faultyStore{content: store.MemoryTx{}}
	s.engine = engine.New(dir, config.Resolve(config.Layer{
		Values: map[string]string{
			"AGENT_MAX": fmt.Sprint(limit), "ROLLING_MAX": "1000", "FUSE_MAX": "0", "PEER_TTL_SECONDS": "600000",
			"BUDGET_USD": "0", "DAILY_USD": "0", "CONTEXT_HARD": "0", "CONTEXT_WARN": "0", "TOOL_CONTEXT": "0",
			"DORMANT_CONTEXT": "0", "STALL_MAX": "0", "JOURNAL": "0",
		},
		Prices: price.Overrides{"dollar": {Input: 1}},
	}))
	s.engine.UseStore(s.store)
	s.engine.Now = func() time.Time { return s.now }
	s.engine.Liveness = func(p guard.Process) guard.Liveness {
		if s.dead[p] {
			return guard.Gone
		}
		return guard.Alive
	}
	return s
}

func (s *site) newProcess() guard.Process {
	s.serial++
	return guard.Process{PID: 1<<30 + s.serial}
}

func (s *site) open(conversation string) {
	p := &process{id: s.newProcess(), conversation: conversation, transcript: filepath.Join(s.dir, conversation)}
	s.processes = append(s.processes, p)
	s.run(p, guard.Event{Kind: guard.SessionStart})
}

func (s *site) begin(p *process, events ...guard.Event) *hookRun {
	h := &hookRun{scripted: &scripted{process: p, events: events}, self: s.newProcess()}
	lacks := guard.Lacks{Dialog: true, RequestGate: true, EndReports: true}
	runner := hook.Runner{Engine: s.engine, Adapter: h.scripted, Self: h.self}
	runner.Caller = engine.Caller{Harness: "test", Process: p.id, Lacks: lacks}
	h.resume, h.kill = iter.Pull(func(sleep func(struct{}) bool) {
		runner.Sleep = func(time.Duration, int64) bool { return sleep(struct{}{}) }
		runner.Run(&hook.Call{}, strings.NewReader(""), io.Discard)
		s.dead[h.self] = true
	})
	return h
}

// run is a hook that does not wait.
func (s *site) run(p *process, events ...guard.Event) guard.Verdict {
	h := s.begin(p, events...)
	if _, sleeps := h.resume(); sleeps {
		s.Fatalf("%+v waits", events)
	}
	return h.verdict
}

func (s *site) call(command string) guard.Event {
	s.serial++
	return guard.Event{Kind: guard.ToolGate, Ticket: fmt.Sprint("call", s.serial), Shell: command, InferResponse: true}
}

// poll lets an agent's hook go on. An agent that is admitted starts at once.
func (s *site) poll(h *hookRun) {
	if _, sleeps := h.resume(); sleeps {
		s.waiting = append(s.waiting, h)
		return
	}
	if h.verdict.Action != guard.Allow || s.store.fault == "full" {
		return
	}
	if s.store.fault == "frozen" {
		s.Fatalf("an agent passed unjudged: %+v", h.verdict)
	}
	s.run(h.process, guard.Event{Kind: guard.AgentStarted, Ticket: h.ticket, Agent: h.ticket})
	h.agents = append(h.agents, h.ticket)
}

func (s *site) kill(p *process) {
	s.dead[p.id] = true
	s.waiting = slices.DeleteFunc(s.waiting, func(h *hookRun) bool {
		if h.process == p {
			h.kill()
		}
		return h.process == p
	})
}

func take[T any](t *rapid.T, from *[]T) T {
	if len(*from) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(*from)-1).Draw(t, "index")
	taken := (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return taken
}

func (s *site) status() guard.Status {
	fault := s.store.fault
	s.store.fault = ""
	status, err := s.engine.Status("")
	s.store.fault = fault
	if err != nil {
		s.Fatal(err)
	}
	return status
}

func (s *site) actions() map[string]func(*rapid.T) {
	anyProcess := func(t *rapid.T) *process { return rapid.SampledFrom(s.processes).Draw(t, "process") }
	delegate := func(t *rapid.T) {
		call := s.call(fmt.Sprint("delegate ", s.serial))
		h := s.begin(anyProcess(t), call, guard.Event{Kind: guard.AgentGate, Ticket: "a" + call.Ticket, Call: call.Ticket})
		h.ticket = "a" + call.Ticket
		s.poll(h)
	}
	return map[string]func(*rapid.T){
		"delegate": delegate, "delegate more": delegate,
		"poll":      func(t *rapid.T) { s.poll(take(t, &s.waiting)) },
		"interrupt": func(t *rapid.T) { take(t, &s.waiting).kill() },
		"spend": func(t *rapid.T) {
			p := anyProcess(t)
			file, _ := os.OpenFile(p.transcript, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
			_, err := file.WriteString("a dollar\n")
			if err = errors.Join(err, file.Close()); err != nil {
				t.Fatal(err)
			}
			s.written++
			s.run(p, s.call(fmt.Sprint("work ", s.serial)))
		},
		"agent ends": func(t *rapid.T) {
			if !s.store.works() {
				t.Skip()
			}
			p := anyProcess(t)
			s.run(p, guard.Event{Kind: guard.TurnEnd, Loop: take(t, &p.agents)})
		},
		"process is replaced": func(t *rapid.T) {
			p := take(t, &s.processes)
			s.kill(p)
			if rapid.Bool().Draw(t, "ends first") {
				s.run(p, guard.Event{Kind: guard.SessionEnd})
			}
			s.open(p.conversation)
		},
		"store": func(t *rapid.T) {
			s.store.fault = rapid.SampledFrom([]string{"", "", "repeats", "frozen", "full"}).Draw(t, "fault")
		},
		"time": func(t *rapid.T) {
			s.now = s.now.Add(time.Duration(rapid.IntRange(1, 90_000).Draw(t, "ms")) * time.Millisecond)
		},
		"": func(t *rapid.T) {
			agents := 0
			for _, p := range s.processes {
				agents += len(p.agents)
			}
			if slots := s.status().Limits[0]; slots.Used != float64(agents) || slots.Used > slots.Limit {
				t.Fatalf("%d agents are running, and the guard says: %s", agents, slots.Text)
			}
		},
	}
}

func TestHooksStayExactUnderInterruptsKillsAndStoreFaults(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := newSite(rt, t.TempDir(), rapid.IntRange(1, 3).Draw(rt, "limit"))
		for _, conversation := range []string{"shared", "shared", "alone"} {
			s.open(conversation)
		}
		rt.Repeat(s.actions())

		s.store.fault = ""
		for _, h := range s.waiting {
			h.kill()
		}
		for _, p := range s.processes {
			s.run(p, guard.Event{Kind: guard.PromptGate, Origin: guard.FromHeadless})
			if calls := s.callsUntilStopped(p); calls != 9 {
				rt.Fatalf("a failing loop made %d calls", calls)
			}
			s.run(p, guard.Event{Kind: guard.TurnEnd})
		}
		if counted := s.engine.Spent(); math.Round(counted) != float64(s.written) {
			rt.Fatalf("$%d was spent, and $%.2f counted", s.written, counted)
		}
		for _, p := range s.processes {
			s.run(p, guard.Event{Kind: guard.SessionEnd})
		}
		if text := s.status().Limits[0].Text; !strings.HasPrefix(text, "0 of") || !strings.HasSuffix(text, " 0 queued") {
			rt.Fatalf("at the end: %s", text)
		}
	})
}

func (s *site) callsUntilStopped(p *process) (calls int) {
	for calls < 50 {
		calls++
		s.now = s.now.Add(30 * time.Millisecond)
		call := s.call("cat missing")
		switch s.run(p, call).Action {
		case guard.Stop:
			return calls
		case guard.Allow:
			s.run(p, guard.Event{Kind: guard.ToolResult, Ticket: call.Ticket, Failed: true})
		}
	}
	return calls
}
