package engine

import (
	"fmt"
	"os"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/testkit/servertest"
)

// machine has a state of its own, and a clock that is off by this much.
func machine(t *testing.T, server *servertest.Server, off time.Duration) *Engine {
	e := New(t.TempDir(), config.Resolve())
	e.Config.Store = config.Address("redis://" + server.Host)
	e.Now = func() time.Time { return time.Now().Add(off) }
	mustSync(t, e)
	return e
}

func admitted(t *testing.T, e *Engine, tries int) (n int) {
	for i := range tries {
		if handle(t, e, self(), spawn(fmt.Sprint(i))).Action == guard.Allow {
			n++
		}
	}
	return n
}

func TestMachinesWhoseClocksDifferShareOneLimit(t *testing.T) {
	server := servertest.Start(t)
	behind, ahead := machine(t, server, -26*time.Hour), machine(t, server, 26*time.Hour)
	if first, second := admitted(t, behind, 3), admitted(t, ahead, 3); first != 3 || second != 1 {
		t.Errorf("admitted %d and %d", first, second)
	}
}

func TestSlotsOfAVanishedMachineExpire(t *testing.T) {
	server := servertest.Start(t)
	vanished, other := machine(t, server, 0), machine(t, server, 0)
	admitted(t, vanished, 4)
	running := func() int64 {
		status, err := other.Status("")
		if err != nil || len(status.Machines) != 2 {
			t.Fatalf("%v: %+v", err, status)
		}
		return status.Machines[1].Running
	}
	if n := running(); n != 4 {
		t.Errorf("%d are running", n)
	}
	other.Config.PeerTTL = 50 * time.Millisecond
	time.Sleep(other.Config.PeerTTL)
	if n := running(); n != 0 || admitted(t, other, 1) != 1 {
		t.Errorf("%d still hold slots", n)
	}
}

func TestMachineRejoinsWithWhatItDidAlone(t *testing.T) {
	server := servertest.Start(t)
	first, second := machine(t, server, 0), machine(t, server, 0)
	server.Kill()
	if n := admitted(t, first, 3); n != 3 {
		t.Errorf("admitted %d alone", n)
	}
	server.Restart()
	mustSync(t, first)
	if n := admitted(t, second, 3); n != 1 {
		t.Errorf("admitted %d after the other rejoined", n)
	}
}

func TestPollsOfAQueueShareOneExchange(t *testing.T) {
	server := servertest.Start(t)
	here, there := machine(t, server, 0), machine(t, server, 0)
	now := time.Now()
	here.Now = func() time.Time { return now }
	admitted(t, there, 4)
	poll := func(want guard.Action) {
		t.Helper()
		if got := handle(t, here, self(), spawn("queued")); got.Action != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	poll(guard.Wait)
	handle(t, there, self(), guard.Event{Kind: guard.SessionEnd, Session: "0"})
	poll(guard.Wait)
	now = now.Add(syncInterval + time.Millisecond)
	poll(guard.Allow)
}

func TestOnlyAnAdmissionFailsWhileAnotherProcessHasItsExchange(t *testing.T) {
	e := machine(t, servertest.Start(t), 0)
	admitted(t, e, 2)
	unlock, err := New(e.dir, e.Config).shareLock.Acquire()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := e.Handle(self(), new(spawn("late"))); !IsFrozen(err) {
		t.Errorf("error: %v", err)
	}
	handle(t, e, self(), guard.Event{Kind: guard.SessionEnd, Session: "0"})
	unlock()
	if n := status(t, e).Machines[0].Running; n != 1 {
		t.Errorf("%d hold slots", n)
	}
}

func mustSync(t *testing.T, e *Engine) {
	if err := e.Sync(time.Minute); err != nil {
		t.Fatal(err)
	}
}

func TestCopiesOfOneHomeAreSeparateMachines(t *testing.T) {
	server := servertest.Start(t)
	original, dir := machine(t, server, 0), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(original.dir)); err != nil {
		t.Fatal(err)
	}
	copied := New(dir, original.Config)
	mustSync(t, copied)
	if first, second := admitted(t, original, 3), admitted(t, copied, 3); first != 3 || second != 1 {
		t.Errorf("admitted %d and %d", first, second)
	}
}

func TestStopIsHeardOnceAndCanBeWithdrawn(t *testing.T) {
	server := servertest.Start(t)
	here, there := machine(t, server, 0), machine(t, server, 0)
	give := func(e *Engine, verb guard.Verb) {
		if _, err := e.Give(guard.Order{Verb: verb}, ""); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want guard.Action) {
		t.Helper()
		mustSync(t, there)
		mustSync(t, here)
		if got := handle(t, here, self(), guard.Event{Kind: guard.RequestGate, Session: "s", Ticket: "r"}); got.Action != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	// A stop spares the sessions opened since, as far as two clocks can tell.
	here.Now = func() time.Time { return time.Now().Add(-10 * time.Second) }
	expect(guard.Allow)
	here.Now = time.Now
	give(there, guard.StopVerb)
	expect(guard.Stop)
	give(here, guard.ResumeVerb)
	server.Kill()
	server.Restart()
	mustSync(t, here)
	expect(guard.Allow)
	give(there, guard.StopVerb)
	expect(guard.Stop)
	give(there, guard.ResumeVerb)
	expect(guard.Allow)
}

func spend(t *testing.T, e *Engine, usd float64) {
	handle(t, e, self(), guard.Event{Kind: guard.SessionStart, Session: "spender", TotalUSD: new(0.0)})
	handle(t, e, self(), guard.Event{Kind: guard.Response, Session: "spender", Usage: &guard.Usage{}, TotalUSD: &usd})
	mustSync(t, e)
}

func expectDaily(t *testing.T, e *Engine, when string, want float64) {
	t.Helper()
	if got := status(t, e).Limits[3].Used; got != want {
		t.Errorf("%s: $%v counts, want $%v", when, got, want)
	}
}

func TestSpendThatWasHeardCountsUntilItAgesOut(t *testing.T) {
	server := servertest.Start(t)
	here, there := machine(t, server, 0), machine(t, server, 0)
	spend(t, there, 120)
	expectDaily(t, here, "at first", 120)
	server.Kill()
	expectDaily(t, here, "with the store gone", 120)
	keyed := self()
	keyed.HasAPIKey = true
	if got := handle(t, here, keyed, guard.Event{Kind: guard.RequestGate, Session: "s", Ticket: "r"}); got.Action != guard.Stop {
		t.Errorf("got %+v", got)
	}
	server.Restart()
	expectDaily(t, here, "with the store back empty", 120)
	mustSync(t, there)
	expectDaily(t, here, "with the other machine back", 120)
	server.Kill()
	here.Now = func() time.Time { return time.Now().Add(25 * time.Hour) }
	expectDaily(t, here, "a day later", 0)
}

func TestMachineWithANewIDCountsOnce(t *testing.T) {
	server := servertest.Start(t)
	here, there := machine(t, server, 0), machine(t, server, 0)
	spend(t, there, 50)
	expectDaily(t, here, "at first", 50)
	// Its folder is part of a machine's id, as its boot is.
	for range 2 {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(there.dir)); err != nil {
			t.Fatal(err)
		}
		there = New(dir, there.Config)
		mustSync(t, there)
	}
	expectDaily(t, here, "after two restarts", 50)
	here.Config.StoreName = "another"
	expectDaily(t, here, "in another pool", 0)
}
