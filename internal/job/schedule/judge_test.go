package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// attemptsAfter reads a list such as "1h 2h5m:refused" as times after a start.
func attemptsAfter(t *testing.T, start time.Time, list string) (attempts []Attempt) {
	t.Helper()
	for word := range strings.FieldsSeq(list) {
		text, state, failed := strings.Cut(word, ":")
		if !failed {
			state = string(Ran)
		}
		d, err := time.ParseDuration(text)
		if err != nil {
			t.Fatal(err)
		}
		attempts = append(attempts, Attempt{start.Add(d), State(state)})
	}
	return attempts
}

func expect(t *testing.T, v Verdict, want string) {
	t.Helper()
	var parts []string
	for _, f := range v.Findings {
		parts = append(parts, fmt.Sprint(f.Count, " ", f.State))
	}
	if got := strings.Join(parts, ", "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJudge(t *testing.T) {
	const h, m = time.Hour, time.Minute
	hourly, every := Schedule{Cron: "@hourly"}, Schedule{Every: h}
	setup := at(t, "2027-01-31T20:00Z")
	for _, c := range []struct {
		name     string
		schedule Schedule
		attempts string
		now      time.Duration
		want     string
	}{
		{"never ran", hourly, "", 5*h + 30*m, "5 missed"},
		{"grace has not run out", hourly, "", h + 14*m, ""},
		{"late is not missed", hourly, "1h15m 2h40m", 3*h + 15*m, "1 on time, 1 late, 1 missed"},
		{"slightly early", hourly, "59m 1h50m", 2*h + 30*m, "1 on time, 1 missed"},
		{"one run fills one slot", Schedule{Cron: "@hourly", Grace: 3 * h}, "2h30m", 5 * h, "1 on time, 1 missed"},
		{"extra runs fill nothing", hourly, "10m 1h 1h1m 1h2m", 2*h + 30*m, "1 on time, 1 missed"},
		{"long grace", Schedule{Cron: "@hourly", Grace: 5 * h}, "5h10m 5h20m 7h", 8 * h, "3 on time"},
		{"long sleep", hourly, "1h 5h", 5*h + 30*m, "1 on time, 3 missed, 1 on time"},
		{"own states", hourly, "1h:refused 2h:crashed 2h5m:refused 3h:crashed 3h30m", 3*h + 40*m, "1 refused, 1 crashed, 1 late"},
		{"a run in the future", hourly, "1h40m", h + 30*m, "1 missed"},
		{"paused", Schedule{}, "1h", 9 * h, ""},

		{"every: never ran", every, "", 5*h + 30*m, "5 missed"},
		{"every: grace has not run out", every, "", h + 14*m, ""},
		{"every: counts from the last run", every, "10m 50m 2h", 3 * h, "3 on time"},
		{"every: late", every, "1h30m 2h30m", 3 * h, "1 late, 1 on time"},
		{"every: one skipped, with jitter", every, "1h 2h59m59s", 3*h + 30*m, "1 on time, 1 missed, 1 on time"},
		{"every: long sleep", every, "1h 5h30m", 6 * h, "1 on time, 3 missed, 1 late"},
		{"every: own states", every, "1h:refused 2h:crashed 2h1m:refused 3h", 3*h + 30*m, "1 refused, 1 crashed, 1 on time"},
		{"every: refusals between runs", every, "20m:refused 1h 1h20m:refused 2h", 2*h + 30*m, "2 on time"},
		{"every: long grace", Schedule{Every: h, Grace: 3 * h}, "4h 10h", 10 * h, "1 on time, 2 missed, 1 on time"},
		{"every: a second, for a year", Schedule{Every: time.Second}, "", 365 * day, "31535999 missed"},
		{"reboot", Schedule{Cron: "@reboot", Every: day}, "1h", 26 * h, "1 on time, 1 missed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			periods := []Period{{setup.Add(time.Millisecond), c.schedule}}
			expect(t, Judge(periods, attemptsAfter(t, setup, c.attempts), time.Time{}, setup.Add(c.now)), c.want)
		})
	}
}

func TestJudgeAcrossClockChanges(t *testing.T) {
	const spring, autumn = "2027-03-14T00:00-05:00", "2027-11-07T00:00-04:00"
	for _, c := range []struct{ name, cron, zone, setup, attempts, want string }{
		{"gap, skipped", "30 2 * * *", newYork, spring, "", ""},
		{"gap, run at the change", "30 2 * * *", newYork, spring, "2h", "1 on time"},
		{"gap, run an hour on", "30 2 * * *", newYork, spring, "2h30m", "1 on time"},
		{"gap, before a required slot", "30 2,3 * * *", newYork, spring, "2h30m", "1 on time"},
		{"gap, at a required slot", "0 2,3 * * *", newYork, spring, "", "1 missed"},
		{"repeat, first time", "30 1 * * *", newYork, autumn, "1h30m", "1 on time"},
		{"repeat, second time", "30 1 * * *", newYork, autumn, "2h30m", "1 on time"},
		{"repeat, both times", "30 1 * * *", newYork, autumn, "1h30m 2h30m", "1 on time"},
		{"repeat, neither time", "30 1 * * *", newYork, autumn, "", "1 missed"},
		{"repeat, two slots", "0,30 1 * * *", newYork, autumn, "2h 2h30m", "2 on time"},
		{"repeat, hourly", "30 * * * *", newYork, autumn, "30m 1h30m 2h30m 3h30m", "4 on time"},
		{"missing midnight", "@daily", santiago, "2026-09-05T23:00-04:00", "", ""},
		{"repeat before midnight", "30 23 * * *", santiago, "2026-04-04T23:00-03:00", "1h30m", "1 on time"},
		{"repeat of half an hour", "45 1 * * *", lordHowe, "2026-04-05T01:00+11:00", "1h15m", "1 on time"},
	} {
		t.Run(c.name, func(t *testing.T) {
			setup := at(t, c.setup)
			periods := []Period{{setup, Schedule{Cron: c.cron, Zone: c.zone}}}
			expect(t, Judge(periods, attemptsAfter(t, setup, c.attempts), setup, setup.Add(4*time.Hour)), c.want)
		})
	}
}

func TestEachSlotIsJudgedByTheScheduleThenInForce(t *testing.T) {
	start := at(t, "2027-01-01T00:00Z")
	periods := []Period{
		{at(t, "2027-01-01T00:10Z"), Schedule{Cron: "@hourly"}},
		{at(t, "2027-01-01T02:20Z"), Schedule{}},
		{at(t, "2027-01-01T10:00Z"), Schedule{Every: 2 * time.Hour}},
		{at(t, "2027-01-01T15:00Z"), Schedule{Cron: "30 * * * *"}},
	}
	attempts := attemptsAfter(t, start, "1h 2h40m 11h 15h30m")
	expect(t, Judge(periods, attempts, start, start.Add(16*time.Hour)), "1 on time, 1 missed, 1 on time, 1 missed, 1 on time")
}

func TestFindingsBeginAtFrom(t *testing.T) {
	setup, from := at(t, "2027-01-01T00:00Z"), at(t, "2027-01-01T05:00Z")
	for _, s := range []Schedule{{Cron: "@hourly"}, {Every: time.Hour}} {
		v := Judge([]Period{{setup, s}}, attemptsAfter(t, setup, "1h"), from, at(t, "2027-01-01T08:30Z"))
		expect(t, v, "4 missed")
		if f := v.Findings[0]; !f.From.Equal(from) || !f.To.Equal(at(t, "2027-01-01T08:00Z")) {
			t.Errorf("%+v: got %+v", s, f)
		}
	}
}

func TestConstantOffsetIsNamed(t *testing.T) {
	setup := at(t, "2027-01-01T00:00Z")
	for attempts, want := range map[string]string{
		"17h30m 41h30m2s 65h31m": "the last 3 runs each began 5h30m after",
		"7h 31h 55h 79h":         "the last 3 runs each began 5h00m before",
		"17h 41h":                "",
		"17h 42h 65h":            "",
		"17h7m 41h7m 65h7m":      "",
		"17h 41h 65h 84h":        "",
	} {
		periods := []Period{{setup, Schedule{Cron: "0 12 * * *"}}}
		hint := Judge(periods, attemptsAfter(t, setup, attempts), setup, setup.Add(4*day)).Hint
		if !strings.HasPrefix(hint, want) || (hint == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", attempts, hint, want)
		}
	}
}

func BenchmarkWeekOfMinutes(b *testing.B) {
	setup := at(b, "2027-03-10T00:00Z")
	periods := []Period{{setup, Schedule{Cron: "* * * * *", Zone: newYork}}}
	attempts := make([]Attempt, 7*24*60)
	for i := range attempts {
		attempts[i] = Attempt{setup.Add(time.Duration(i)*time.Minute + time.Second), Ran}
	}
	for b.Loop() {
		if v := Judge(periods, attempts, setup, setup.Add(7*day)); v.Findings[0].Count != len(attempts) {
			b.Fatal(v)
		}
	}
}
