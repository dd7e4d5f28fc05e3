package guard_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

// TestMain fixes the seed, so that a failure is the same everywhere. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20270102")
	_ = flag.Set("rapid.checks", "400")
	_ = flag.Set("rapid.steps", "120")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// fleet plays several harnesses whose events interleave in any order, and keeps its own count of their agents.
type fleet struct {
	*world
	mains    []*loop
	waiting  []outcome
	admitted []outcome
	running  []*loop
	parents  map[*loop]*loop
	starts   []time.Time
	counted  map[string]bool
}

func pick[T any](t *rapid.T, from *[]T) T {
	if len(*from) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(*from)-1).Draw(t, "index")
	picked := (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return picked
}

func (f *fleet) file(o outcome) {
	ticket := f.sessions[o.loop.session].Tickets[fingerprint.New(nil).Name(o.event.Ticket)]
	queued := ticket != nil && ticket.Queued
	if (o.Action == Allow || queued) && !f.counted[o.event.Ticket] {
		f.counted[o.event.Ticket], f.starts = true, append(f.starts, f.now)
	}
	switch o.Action {
	case Allow:
		f.admitted = append(f.admitted, o)
	case Ask:
		// Any yes would lift the limits that asked, but for that on slots.
		choice := No
		if len(o.Reasons) == 1 && o.Reasons[0].Rule == "concurrency" {
			choice = Queue
		}
		f.waiting = append(f.waiting, o.answer(choice))
	case Wait:
		f.waiting = append(f.waiting, o)
	}
}

func (f *fleet) forget(gone func(*loop) bool) {
	f.running = slices.DeleteFunc(f.running, gone)
	for _, list := range []*[]outcome{&f.waiting, &f.admitted} {
		*list = slices.DeleteFunc(*list, func(o outcome) bool { return gone(o.loop) })
	}
}

// busy counts the agents that are at work themselves, and have not lent their slot to a descendant.
func (f *fleet) busy() int64 {
	lenders := map[*loop]bool{}
	above := func(l *loop) {
		for ; l != nil; l = f.parents[l] {
			lenders[l] = true
		}
	}
	for _, o := range f.admitted {
		above(o.loop)
	}
	for _, agent := range f.running {
		above(f.parents[agent])
	}
	return int64(len(f.admitted) + len(slices.DeleteFunc(slices.Clone(f.running), func(l *loop) bool { return lenders[l] })))
}

func (f *fleet) actions() map[string]func(*rapid.T) {
	anyLoop := func(t *rapid.T) *loop { return rapid.SampledFrom(slices.Concat(f.mains, f.running)).Draw(t, "loop") }
	spawn := func(t *rapid.T) { f.file(anyLoop(t).spawn()) }
	return map[string]func(*rapid.T){
		"spawn": spawn, "spawn more": spawn,
		"poll": func(t *rapid.T) { f.file(pick(t, &f.waiting).again()) },
		"cancel": func(t *rapid.T) {
			o := pick(t, &f.waiting)
			o.loop.send(Event{Kind: Cancelled, Ticket: o.event.Ticket})
		},
		"start": func(t *rapid.T) {
			o := pick(t, &f.admitted)
			agent := o.started()
			f.running, f.parents[agent] = append(f.running, agent), o.loop
		},
		"fail to start": func(t *rapid.T) {
			o := pick(t, &f.admitted)
			o.loop.send(Event{Kind: AgentStarted, Ticket: o.event.Ticket})
		},
		"work": func(t *rapid.T) { anyLoop(t).work() },
		"finish": func(t *rapid.T) {
			agent := pick(t, &f.running)
			agent.end()
			f.waiting = slices.DeleteFunc(f.waiting, func(o outcome) bool { return o.loop == agent })
		},
		"end or kill a session": func(t *rapid.T) {
			main := pick(t, &f.mains)
			if f.dead[main.pid] = rapid.Bool().Draw(t, "killed"); !f.dead[main.pid] {
				main.send(Event{Kind: SessionEnd})
			}
			f.forget(func(l *loop) bool { return l.client == main.client })
			f.mains = append(f.mains, f.open(&client{present: rapid.Bool().Draw(t, "attended")}))
		},
		"time": func(t *rapid.T) { f.pass(time.Duration(rapid.IntRange(1, 90_000).Draw(t, "ms")) * time.Millisecond) },
		"": func(t *rapid.T) {
			f.pool.Reap(f.policy, f.world, f.now)
			if f.busy() > f.policy.AgentMax || f.pool.Running() != f.busy() {
				t.Fatalf("%d agents are at work, the pool counts %d, and the limit is %d", f.busy(), f.pool.Running(), f.policy.AgentMax)
			}
			recent := slices.DeleteFunc(slices.Clone(f.starts), func(at time.Time) bool { return f.now.Sub(at) >= f.policy.Window })
			if int64(len(recent)) > f.policy.RollingMax {
				t.Fatalf("%d starts in the window", len(recent))
			}
		},
	}
}

func TestNoInterleavingExceedsALimitOrLeaksASlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		setting := func(name string, low, high int) string {
			return fmt.Sprint(name, "=", rapid.IntRange(low, high).Draw(t, name))
		}
		w := newWorld(t, setting("AGENT_MAX", 1, 4), setting("ROLLING_MAX", 1, 30), setting("DEPTH_MAX", 1, 3), "PEER_TTL_SECONDS=600000")
		f := &fleet{world: w, mains: []*loop{w.unattended(), w.unattended(), w.attended()}, parents: map[*loop]*loop{}, counted: map[string]bool{}}
		t.Repeat(f.actions())
		for _, o := range f.admitted {
			o.started().end()
		}
		for _, o := range f.waiting {
			o.loop.send(Event{Kind: Cancelled, Ticket: o.event.Ticket})
		}
		for _, agent := range f.running {
			agent.end()
		}
		w.pool.Reap(w.policy, w, w.now)
		equal(t, "slots and places left", len(w.pool.Slots)+len(w.pool.Queue), 0)
	})
}

func TestAnyEventsInAnyOrderGetAVerdictAndAnEndFreesAll(t *testing.T) {
	kinds := []Kind{
		PromptGate, AgentGate, ToolGate, RequestGate, CompactGate, SessionStart, SessionEnd, AgentStarted,
		ToolResult, Response, Compacted, TurnEnd, Answered, Cancelled, Tick, Command, AgentsPlanned,
	}
	ids := rapid.SampledFrom([]string{"", "a", "b", "c"})
	tripped := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, "AGENT_MAX=1", "DEPTH_MAX=3", "STALL_MAX=2", "TOOL_MAX=1", "BUDGET_USD=2", "MODE="+rapid.SampledFrom([]string{"on", "observe"}).Draw(t, "mode"))
		lacks := Lacks{}
		for _, lack := range []*bool{&lacks.Dialog, &lacks.Answers, &lacks.RequestGate, &lacks.CallNotes, &lacks.EndReports, &lacks.PlanWindows} {
			*lack = rapid.IntRange(0, 3).Draw(t, "lacks") == 3
		}
		main := w.open(&client{present: rapid.Bool().Draw(t, "attended"), lacks: lacks})
		if rapid.Bool().Draw(t, "able") {
			main.able()
		}
		t.Repeat(map[string]func(*rapid.T){"event": func(t *rapid.T) {
			w.pass(time.Duration(rapid.IntRange(-5, 200).Draw(t, "seconds")) * time.Second)
			e := Event{
				Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Ticket: "t" + ids.Draw(t, "ticket"), Agent: ids.Draw(t, "agent"),
				Origin: rapid.SampledFrom([]Origin{FromPerson, FromHeadless, FromSchedule}).Draw(t, "origin"),
				Text:   rapid.SampledFrom([]string{"stop", "allow", "resume", "x"}).Draw(t, "text"), Automatic: true, InferResponse: lacks.RequestGate,
				Choice: rapid.SampledFrom([]Choice{Yes, No, Queue, Typed, CompactFirst, CompactNow, Cheaper, AfterReset, "odd"}).Draw(t, "choice"),
				Usage:  &Usage{CacheWrite: rapid.Int64Range(0, 900_000).Draw(t, "context")}, Price: Price{USD: 1, Known: true},
			}
			e.Workflow = rapid.Bool().Draw(t, "workflow")
			e.Models = []string{"opus", "haiku"}
			e.Ran = rapid.Bool().Draw(t, "ran")
			main.can.Ask = (e.Kind == ToolGate || e.Kind == AgentGate) && rapid.Bool().Draw(t, "can ask")
			if rapid.Bool().Draw(t, "plan") {
				e.Windows = []Window{{Kind: Weekly, Percent: rapid.Float64Range(0, 101).Draw(t, "percent")}}
				e.Windows[0].ResetsAt = start.Add(20 * time.Minute)
			}
			o := (&loop{client: main.client, id: ids.Draw(t, "loop")}).send(e)
			equal(t, "a sleep comes with a wait or a question", o.RetryMS > 0, o.Action == Wait || o.Action == Ask)
			equal(t, "observe mode holds something", w.policy.Mode == Observe && o.Action != Allow && e.Kind != Command, false)
		}})
		checksChangeNothing(t, main, tripped)
		if _, err := json.Marshal(Survey(w.policy, &w.pool, w, []*Session{w.sessions[main.session]}, w.now)); err != nil {
			t.Fatal(err)
		}
		main.send(Event{Kind: SessionEnd})
		equal(t, "slots and places left", len(w.pool.Slots)+len(w.pool.Queue), 0)
	})
	if len(tripped) < len(Rules)/2 {
		t.Errorf("the states were too tame: only %v tripped", tripped)
	}
}

// checksChangeNothing runs every check on the state as it is, a little later and much later.
func checksChangeNothing(t failer, main *loop, tripped map[string]int) {
	state := State{Session: main.sessions[main.session], Pool: &main.pool}
	before, _ := json.Marshal(state)
	for _, later := range []time.Duration{0, 6 * time.Minute, 2 * time.Hour} {
		for id := range state.Session.Loops {
			for _, kind := range []Kind{PromptGate, AgentGate, ToolGate, RequestGate} {
				event := &Event{Kind: kind, Loop: id, Ticket: "t", Origin: FromPerson}
				CheckEveryRule(main.policy, state, event, main.now.Add(later), tripped)
			}
		}
	}
	after, _ := json.Marshal(state)
	equal(t, "the state after the checks", string(after), string(before))
}

func TestStateDoesNotGrowOverTenThousandSteps(t *testing.T) {
	w := newWorld(t, "BUDGET_PERCENT=0", "LIMIT_ASK_PERCENT=0", "BURN_PERCENT=0", "LIMIT_DENY_PERCENT=0",
		"DAILY_PERCENT=0")
	main := w.unattended()
	var sizes []int
	for step := 1; step <= 10_000; step++ {
		main.onPlan(float64(step%900)/10, float64(step)/110).work().is(Allow)
		if step%50 == 0 {
			agent := main.spawn().started()
			agent.work()
			agent.end()
		}
		if step == 2000 || step == 10_000 {
			state, _ := json.Marshal([]any{w.pool, w.sessions})
			sizes = append(sizes, len(state))
		}
	}
	if sizes[1] > sizes[0]*11/10 {
		t.Fatalf("the state grew from %d to %d bytes", sizes[0], sizes[1])
	}
}

func TestToolStepsChangeThePoolOnlyInBatches(t *testing.T) {
	w := newWorld(t)
	agent := w.unattended().spawn().started()
	agent.work()
	before, _ := json.Marshal(w.pool)
	for range 10 {
		agent.requestGate()
		agent.send(Event{Kind: Response, Usage: &Usage{Input: 1000}, Price: Price{USD: 0.01, Known: true}})
		agent.callGate(w.id("call")).gives("ok")
	}
	after, _ := json.Marshal(w.pool)
	equal(t, "pool", string(after), string(before))
}
