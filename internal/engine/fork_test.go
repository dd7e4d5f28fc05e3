package engine

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

// conversation has a first process that stays open and idle.
type conversation struct {
	*testing.T
	*Engine
	first Caller
}

func openConversation(t *testing.T, pairs ...string) conversation {
	c := conversation{T: t, Engine: New(t.TempDir(), settings(pairs...))}
	c.first = c.join()
	return c
}

// join starts another process on the conversation.
func (c conversation) join() Caller {
	caller, _ := harness(c.T)
	c.send(caller, guard.Event{Kind: guard.SessionStart, TotalUSD: new(0.0)})
	return caller
}

func (c conversation) send(caller Caller, event guard.Event) guard.Action {
	c.Helper()
	event.Session = cmp.Or(event.Session, "s")
	event.Ticket = fmt.Sprint(time.Now().UnixNano())
	return handle(c.T, c.Engine, caller, event).Action
}

func (c conversation) expect(want guard.Action, caller Caller, event guard.Event) {
	c.Helper()
	if got := c.send(caller, event); got != want {
		c.Errorf("the %s gate gave %s, want %s", event.Kind, got, want)
	}
}

func (c conversation) order(verb guard.Verb) {
	if _, err := c.Give(guard.Order{Verb: verb}, ""); err != nil {
		c.Fatal(err)
	}
}

var (
	request = guard.Event{Kind: guard.RequestGate}
	prompt  = guard.Event{Kind: guard.PromptGate, Origin: guard.FromHeadless}
)

func costs(usd float64) guard.Event {
	return guard.Event{Kind: guard.Response, Usage: &guard.Usage{}, TotalUSD: &usd}
}

func TestOneOrderRefillsABudgetOnceHoweverManyForksFollowIt(t *testing.T) {
	c := openConversation(t, "BUDGET_USD=10")
	c.order(guard.ResumeVerb)
	for _, want := range []guard.Action{guard.Allow, guard.Allow, guard.Stop} {
		fork := c.join()
		c.expect(want, fork, request)
		c.send(fork, costs(8))
	}
	c.expect(guard.Stop, c.first, request)
}

func TestForkWithoutARequestGateSendsNoPromptPastASpentBudget(t *testing.T) {
	c := openConversation(t, "BUDGET_USD=10")
	c.send(c.join(), costs(11))
	hooked := c.join()
	hooked.Lacks = guard.Lacks{Dialog: true, RequestGate: true, EndReports: true}
	c.expect(guard.Drop, hooked, prompt)
	c.expect(guard.Allow, hooked, guard.Event{Kind: guard.PromptGate, Origin: guard.FromPerson, Attended: true})
}

func TestForksShareTheFuseAndTheConversationsSize(t *testing.T) {
	c := openConversation(t, "FUSE_MAX=1", "BUDGET_TOKENS=0")
	c.expect(guard.Refuse, c.join(), guard.Event{Kind: guard.AgentGate, Loop: "nested"})
	c.expect(guard.Refuse, c.join(), guard.Event{Kind: guard.AgentGate})

	c.send(c.join(), guard.Event{Kind: guard.Response, Usage: &guard.Usage{CacheRead: 600_000}})
	c.expect(guard.Drop, c.join(), prompt)
	c.send(c.join(), guard.Event{Kind: guard.Compacted, Context: 1000})
	c.expect(guard.Allow, c.join(), prompt)
}

func TestChildFollowsTheStopOfTheForkThatStartedIt(t *testing.T) {
	c := openConversation(t)
	fork := c.join()
	child, _ := harness(t)
	child.ParentKey = fork.Process.Key()
	stop := guard.Event{Kind: guard.Command, Text: "stop", Origin: guard.FromPerson}
	c.send(c.first, stop)
	c.expect(guard.Allow, child, guard.Event{Kind: guard.RequestGate, Session: "child"})
	c.send(fork, stop)
	c.expect(guard.Stop, child, guard.Event{Kind: guard.RequestGate, Session: "child"})
	if first, second := c.SessionID(c.first, "s"), c.SessionID(fork, "s"); first != "s" || second != "s#"+fork.Process.Key() {
		t.Errorf("the ids are %q and %q", first, second)
	}
}

func TestSweepSparesASessionThatRestsInAnotherNamespace(t *testing.T) {
	e := New(t.TempDir(), settings())
	container := Caller{Harness: "test", Process: guard.Process{PID: 1 << 30, Started: 1, Namespace: 99}}
	handle(t, e, container, guard.Event{Kind: guard.SessionStart, Session: "inside"})
	for _, c := range []struct{ days, live int }{{3, 1}, {8, 0}} {
		e.Now = func() time.Time { return time.Now().AddDate(0, 0, c.days) }
		handle(t, e, self(), guard.Event{Kind: guard.SessionStart, Session: "outside"})
		_ = e.view(func(docs *documents, _ time.Time) {
			if n := len(docs.ids(livePrefix + "inside")); n != c.live {
				t.Errorf("after %d days, %d live", c.days, n)
			}
		})
	}
}

func TestFreezeIsForgottenOnceTheStateHasBeenWritten(t *testing.T) {
	e := New(t.TempDir(), settings())
	began := time.Now().Add(-2 * time.Minute)
	var held time.Duration
	for seconds := 0; seconds <= 110; seconds += 10 {
		e.Now = func() time.Time { return began.Add(time.Duration(seconds) * time.Second) }
		held = e.frozenFor()
	}
	handle(t, e, self(), spawn("s"))
	if again := e.frozenFor(); held != 110*time.Second || again != 0 {
		t.Errorf("held for %s, and then for %s", held, again)
	}
}
