package schedule

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a failure is the same everywhere. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20270102")
	_ = flag.Set("rapid.checks", "400")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// TestEveryDroppedRunIsOneMissedSlot plays a scheduler that drops some runs in the days around a clock change.
func TestEveryDroppedRunIsOneMissedSlot(t *testing.T) {
	changes := []struct{ zone, date string }{
		{"UTC", "2028-02-29"}, {newYork, "2027-03-14"}, {newYork, "2027-11-07"}, {santiago, "2026-09-06"},
		{santiago, "2026-04-05"}, {lordHowe, "2026-10-04"}, {lordHowe, "2026-04-05"},
	}
	rapid.Check(t, func(r *rapid.T) {
		oneOf := func(list string) string { return rapid.SampledFrom(strings.Fields(list)).Draw(r, "field") }
		change := rapid.SampledFrom(changes).Draw(r, "change")
		s := Schedule{Zone: change.zone, Cron: strings.Join([]string{
			oneOf("0 30 */20 5,45"), oneOf("* 0 1 2 23 */2 0-3"), oneOf("* */2 1-7"), "*", oneOf("* 7 1-5"),
		}, " ")}
		c, err := s.calendar()
		if err != nil {
			r.Fatal(err)
		}
		setup := at(t, change.date+"T00:01Z").Add(-2 * day)
		now := setup.Add(4*day + 15*time.Minute)

		var attempts []Attempt
		want := map[State]int{}
		for slot := range c.slots(setup) {
			if slot.again.Add(s.leeway(c.interval()).grace).After(now) {
				break
			}
			if c.names(slot.at) == slot.optional {
				r.Fatalf("%+v is not a time of %q", slot, s.Cron)
			}
			state := rapid.SampledFrom([]State{Ran, Missed, Refused, Crashed}).Draw(r, "state")
			jitter := time.Duration(rapid.IntRange(-30, 60).Draw(r, "jitter")) * time.Second
			if state != Missed {
				attempts = append(attempts, Attempt{slot.at.Add(jitter), state})
			}
			if state == Ran {
				want[OnTime]++
			} else if state != Missed || !slot.optional {
				want[state]++
			}
		}

		findings := Judge([]Period{{setup, s}}, attempts, setup, now).Findings
		for i, f := range findings {
			want[f.State] -= f.Count
			if i > 0 && (f.State == findings[i-1].State || !f.From.After(findings[i-1].To)) {
				r.Fatalf("findings overlap or repeat: %+v", findings)
			}
		}
		if slices.ContainsFunc([]State{OnTime, Late, Missed, Refused, Crashed}, func(s State) bool { return want[s] != 0 }) {
			r.Fatalf("the counts are off by %v in %+v", want, findings)
		}
	})
}
