package engine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

func settings(pairs ...string) *config.Config {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return config.Resolve(config.Layer{Values: values})
}

func status(t *testing.T, e *Engine) guard.Status {
	t.Helper()
	status, err := e.Status("")
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func running(t *testing.T, e *Engine) float64 { return status(t, e).Limits[0].Used }

func TestTwoProcessesOnOneConversationKeepTheirOwnSlots(t *testing.T) {
	e := New(t.TempDir(), settings("AGENT_MAX=2"))
	first, killFirst := harness(t)
	second, _ := harness(t)
	agent := func(caller Caller, ticket string) guard.Action {
		return handle(t, e, caller, guard.Event{Kind: guard.AgentGate, Session: "s", Ticket: ticket}).Action
	}
	got := []guard.Action{agent(first, "a")}
	handle(t, e, second, guard.Event{Kind: guard.SessionStart, Session: "s"})
	got = append(got, agent(second, "b"), agent(first, "c"), agent(second, "d"))
	handle(t, e, second, guard.Event{Kind: guard.Tick, Session: "s", Open: []string{"b", "d"}})
	if want := []guard.Action{guard.Allow, guard.Allow, guard.Wait, guard.Wait}; !slices.Equal(got, want) || running(t, e) != 2 {
		t.Errorf("got %v, with %v running", got, running(t, e))
	}
	killFirst()
	if action := agent(second, "d"); action != guard.Allow || running(t, e) != 2 {
		t.Errorf("after the first has died: %s, with %v running", action, running(t, e))
	}
	handle(t, e, second, guard.Event{Kind: guard.SessionEnd, Session: "s"})
	if n := running(t, e); n != 0 {
		t.Errorf("%v running after both have gone", n)
	}
}

func TestTwoProcessesOnOneConversationShareItsBudgetAndItsOrders(t *testing.T) {
	e := New(t.TempDir(), settings("BUDGET_USD=10"))
	first, _ := harness(t)
	second, _ := harness(t)
	expect := func(want guard.Action) {
		t.Helper()
		for _, caller := range []Caller{first, second} {
			if got := handle(t, e, caller, guard.Event{Kind: guard.RequestGate, Session: "long-id", Ticket: "r"}); got.Action != want {
				t.Errorf("got %+v, want %s", got, want)
			}
		}
	}
	give := func(verb guard.Verb) {
		if id, err := e.Give(guard.Order{Verb: verb}, "long"); err != nil || id != "long-id" {
			t.Fatalf("%q, %v", id, err)
		}
	}
	for _, caller := range []Caller{first, second} {
		handle(t, e, caller, guard.Event{Kind: guard.SessionStart, Session: "long-id", TotalUSD: new(0.0)})
	}
	for _, caller := range []Caller{first, second} {
		expect(guard.Allow)
		handle(t, e, caller, guard.Event{Kind: guard.Response, Session: "long-id", Usage: &guard.Usage{}, TotalUSD: new(6.0)})
	}
	expect(guard.Stop)
	give(guard.ResumeVerb)
	expect(guard.Allow)
	give(guard.StopVerb)
	expect(guard.Stop)
}

func TestProcessInAnotherNamespaceIsNotTakenForDead(t *testing.T) {
	e := New(t.TempDir(), settings("AGENT_MAX=1"))
	container := Caller{Harness: "test", Process: guard.Process{PID: 1 << 30, Started: 1, Namespace: 99}}
	handle(t, e, container, spawn("inside"))
	if got := handle(t, e, self(), spawn("outside")).Action; got != guard.Wait || len(status(t, e).Sessions) != 2 {
		t.Errorf("got %s, and %+v", got, status(t, e).Sessions)
	}
	e.Now = func() time.Time { return time.Now().Add(e.Config.PeerTTL) }
	if got := handle(t, e, self(), spawn("outside")).Action; got != guard.Allow || len(status(t, e).Sessions) != 1 {
		t.Errorf("after its silence: %s, and %+v", got, status(t, e).Sessions)
	}
}

func TestBytesThatAreNoTextTouchNothingElse(t *testing.T) {
	e := New(t.TempDir(), settings())
	handle(t, e, self(), spawn("bystander"))
	odd := self()
	odd.Harness = "h\xff"
	handle(t, e, odd, guard.Event{
		Kind: guard.Response, Session: "s\xff", Model: "m\xff", Usage: &guard.Usage{Input: 1},
		Windows: []guard.Window{{Kind: "w\xff", Percent: 1}},
	})
	if got := status(t, e); got.Limits[0].Used != 1 || len(got.Sessions) != 2 || len(e.Troubles()) > 0 {
		t.Errorf("%+v, %+v", got, e.Troubles())
	}
}

func TestValueThatCannotBeDecodedIsDroppedAlone(t *testing.T) {
	e := New(t.TempDir(), settings())
	handle(t, e, self(), spawn("bystander"))
	_ = e.update(func(docs *documents, _ time.Time) error {
		docs.put(livePrefix+"odd", map[string]any{"id": "odd", "loops": "no map"})
		return nil
	})
	handle(t, e, self(), spawn("odd"))
	if n := running(t, e); n != 2 || len(e.Troubles()) != 1 {
		t.Errorf("%v running, %+v", n, e.Troubles())
	}
}

func TestMemoGoesWithItsSessionAndItsCursorsAMonthLater(t *testing.T) {
	e := New(t.TempDir(), settings())
	caller, kill := harness(t)
	keys := func() (kinds []string) {
		_ = e.view(func(docs *documents, _ time.Time) {
			for _, prefix := range []string{sessionMemoPrefix, processMemoPrefix, cursorPrefix} {
				kinds = append(kinds, fmt.Sprint(len(docs.ids(prefix))))
			}
		})
		return kinds
	}
	err := e.Transact(caller, func(tx *Tx) error {
		tx.Memo("s").Set("pin 1234", "value")
		tx.Memo("s").SetCursor("/private/path", Cursor{Offset: 5})
		tx.ProcessMemo().Set("key", "value")
		tx.Decide(&guard.Event{Kind: guard.SessionStart, Session: "s"})
		return nil
	})
	stored, _ := os.ReadFile(filepath.Join(e.dir, "state.db"))
	for _, private := range []string{"1234", checksum("pin 1234"), "private"} {
		if err != nil || bytes.Contains(stored, []byte(private)) {
			t.Errorf("%q is stored, or %v", private, err)
		}
	}
	got := [][]string{keys()}
	handle(t, e, caller, guard.Event{Kind: guard.SessionEnd, Session: "s"})
	got = append(got, keys())
	kill()
	for _, days := range []int{2, 31} {
		e.Now = func() time.Time { return time.Now().AddDate(0, 0, days) }
		handle(t, e, self(), guard.Event{Kind: guard.SessionStart, Session: "other"})
		got = append(got, keys())
	}
	if text := fmt.Sprint(got); text != "[[1 1 1] [0 1 1] [0 0 1] [0 0 0]]" {
		t.Errorf("session memos, process memos and cursors: %s", text)
	}
}
