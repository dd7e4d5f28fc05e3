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
	exchange(t, e)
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
	exchange(t, first)
	if n := admitted(t, second, 3); n != 1 {
		t.Errorf("admitted %d after the other rejoined", n)
	}
}

func exchange(t *testing.T, e *Engine) {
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
	exchange(t, copied)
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
		exchange(t, there)
		exchange(t, here)
		if got := handle(t, here, self(), guard.Event{Kind: guard.RequestGate, Session: "s", Ticket: "r"}); got.Action != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	expect(guard.Allow)
	give(there, guard.StopVerb)
	expect(guard.Stop)
	give(here, guard.ResumeVerb)
	server.Kill()
	server.Restart()
	exchange(t, here)
	expect(guard.Allow)
	give(there, guard.StopVerb)
	expect(guard.Stop)
	give(there, guard.ResumeVerb)
	expect(guard.Allow)
}
