package guard_test

import (
	"testing"
	"time"

	"agent-guard/internal/guard"
)

var jumps = []time.Duration{-400 * 24 * time.Hour, -3 * time.Hour, 3 * time.Hour, 400 * 24 * time.Hour}

func TestLiftDoesNotOutlastAJumpOfTheClock(t *testing.T) {
	for _, jump := range jumps {
		main := newWorld(t, "DEPTH_MAX=0").attended()
		main.command("allow 10")
		main.spawn().is(guard.Allow)
		main.pass(jump)
		main.work()
		main.pass(10 * time.Minute)
		main.spawn().is(guard.Refuse, "depth")
	}
}

func TestWaitEndsInTimeWhateverTheClockDoes(t *testing.T) {
	for _, jump := range jumps {
		w := newWorld(t, "AGENT_MAX=1", "QUEUE_SECONDS=60")
		w.unattended().spawn().started().callGate("a long build")
		waiter := w.unattended().spawn().is(guard.Wait)
		w.pass(jump)
		jumped := w.now
		if waiter.again().settled().is(guard.Refuse, "concurrency"); w.now.Sub(jumped) > time.Minute {
			t.Errorf("after a jump of %s it waited %s", jump, w.now.Sub(jumped))
		}
	}
}

func TestAgentsKeepTheirSlotsWhileTheLaptopSleeps(t *testing.T) {
	for _, jump := range jumps {
		w := newWorld(t)
		agents := w.unattended().agents(4)
		var calls []outcome
		for _, agent := range agents {
			calls = append(calls, agent.callGate("a long build"))
		}
		w.pass(jump)
		fifth := w.unattended().spawn().is(guard.Wait, "concurrency")
		calls[0].gives("ok")
		agents[0].work().is(guard.Allow)
		agents[0].end()
		fifth.again().is(guard.Allow)
	}
}
