package guard_test

import (
	"testing"
	"time"

	"agent-guard/internal/guard"
)

func TestASessionIsToldOfEachMistakeInTheSettingsOnce(t *testing.T) {
	w := newWorld(t)
	main := w.unattended()
	agent := main.spawn().started()
	w.policy.Problems = []string{"line 2 is wrong"}
	equal(t, "notices in an agent", len(agent.request().Notices), 0)
	main.request().says("a mistake in the settings: line 2 is wrong.")
	equal(t, "notices at the next request", len(main.request().Notices), 0)

	w.policy.Problems = []string{"line 2 is wrong", "line 3 is wrong"}
	main.request().says("`agent-guard config` lists 1 more.")

	mistakes := w.policy.Problems
	w.policy.Problems = nil
	equal(t, "notices once they are mended", len(main.request().Notices), 0)
	w.policy.Problems = mistakes
	main.request().says("line 2 is wrong")
}

func TestAnOrderTakesATimeAsPeopleWriteIt(t *testing.T) {
	for want, args := range map[time.Duration][]string{
		30 * time.Minute: {"allow", "30"},
		2 * time.Hour:    {"allow", "2h"},
		90 * time.Minute: {"allow", "agents", "1", "hour", "30", "min"},
		90 * time.Second: {"pause", "90s"},
	} {
		order, err := guard.ParseOrder(args, start)
		if err != nil || order.Until.Sub(start) != want {
			t.Errorf("%q: %+v, %v", args, order, err)
		}
	}
	for _, text := range []string{"8d", "0h", "-2h", "2x", "$5"} {
		if _, err := guard.ParseOrder([]string{"allow", text}, start); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
