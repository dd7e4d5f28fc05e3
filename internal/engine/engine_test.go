package engine

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

func self() Caller {
	p, _ := proc.Find(os.Getpid())
	return Caller{Harness: "test", Process: p}
}

// harness starts a process to stand for one, and returns a way to kill it.
func harness(t *testing.T) (Caller, func()) {
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p, _ := proc.Find(cmd.Process.Pid)
	return Caller{Harness: "test", Process: p}, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

func handle(t *testing.T, e *Engine, caller Caller, event guard.Event) guard.Verdict {
	t.Helper()
	verdicts, err := e.Handle(caller, &event)
	if err != nil {
		t.Error(err)
		return guard.Verdict{}
	}
	return verdicts[0]
}

func spawn(session string) guard.Event {
	return guard.Event{Kind: guard.AgentGate, Session: session, Ticket: "t"}
}

func TestRacingSessionsGetExactlyTheLimit(t *testing.T) {
	dir := t.TempDir()
	var admitted atomic.Int32
	var sessions sync.WaitGroup
	for i := range 32 {
		sessions.Go(func() {
			if handle(t, New(dir, config.Resolve()), self(), spawn(fmt.Sprint(i))).Action == guard.Allow {
				admitted.Add(1)
			}
		})
	}
	sessions.Wait()
	if admitted.Load() != 4 {
		t.Errorf("%d were admitted", admitted.Load())
	}
}

func TestMarkIsVoidAMinuteAfterItsProcessHasGone(t *testing.T) {
	e := New(t.TempDir(), config.Resolve())
	parent, kill := harness(t)
	handle(t, e, parent, guard.Event{Kind: guard.SessionStart, Session: "parent"})
	kill()
	if !e.Inside(parent.Process.Key()) || e.Inside("") {
		t.Error("the mark does not hold just after its process has gone")
	}
	e.Now = func() time.Time { return time.Now().Add(guard.ParentGrace) }
	if e.Inside(parent.Process.Key()) {
		t.Error("the mark still holds")
	}
}

func TestSweepForgetsOldSessionsAndJournalDays(t *testing.T) {
	e := New(t.TempDir(), config.Resolve(config.Layer{Values: map[string]string{"DEPTH_MAX": "0"}}))
	killed, kill := harness(t)
	handle(t, e, killed, spawn("killed"))
	kill()
	for _, c := range []struct {
		days     int
		keys     string
		journals int
	}{{29, "past/killed", 1}, {31, "", 1}, {92, "", 0}} {
		e.Now = func() time.Time { return time.Now().AddDate(0, 0, c.days) }
		handle(t, e, self(), guard.Event{Kind: guard.SessionStart, Session: "new"})
		days, _ := os.ReadDir(e.Journal().Dir)
		_ = e.store.Update(func(tx store.Tx) error {
			if keys := strings.Join(append(tx.Keys("past/"), tx.Keys("live/killed")...), " "); keys != c.keys || len(days) != c.journals {
				t.Errorf("after %d days: %q, and %d journal files", c.days, keys, len(days))
			}
			return nil
		})
	}
}

func TestFlippedBitIsDamageButANewerFormatIsLeftAlone(t *testing.T) {
	for at, damaged := range map[int]bool{0: false, 9: true} {
		e := New(t.TempDir(), config.Resolve())
		handle(t, e, self(), spawn("s"))
		_ = e.store.Update(func(tx store.Tx) error {
			value := bytes.Clone(tx.Get(poolKey))
			value[at] ^= 2
			tx.Put(poolKey, value)
			return nil
		})
		event := new(spawn("s"))
		verdicts, err := e.Handle(self(), event)
		verdict := append(verdicts, e.Unjudged(event, err))[0]
		_, statErr := os.Stat(filepath.Join(e.dir, "state.db.damaged"))
		if verdict.Action != guard.Allow || (err == nil) != damaged || (statErr == nil) != damaged || (len(e.Troubles()) == 1) != damaged {
			t.Errorf("byte %d: %v, error %v, set aside: %v", at, verdict.Action, err, statErr == nil)
		}
	}
}

func TestBellEndsASleep(t *testing.T) {
	e := New(t.TempDir(), config.Resolve())
	stamp := e.Bell()
	if _, err := e.Give(guard.Order{Verb: guard.ResumeVerb}, ""); err != nil {
		t.Fatal(err)
	}
	woke := make(chan struct{})
	go func() { e.Sleep(time.Hour, stamp); close(woke) }()
	select {
	case <-woke:
	case <-time.After(time.Minute):
		t.Fatal("the sleeper did not wake")
	}
}
