package job

import (
	"testing"
	"time"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func spec(t *testing.T, pairs ...string) *Spec {
	t.Helper()
	s, err := newSpec("nightly", "")
	for i := 0; err == nil && i < len(pairs); i += 2 {
		err = new(Workspace).Set(s, pairs[i], pairs[i+1:i+2], "")
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func rule(halt *Halt) string {
	if halt == nil {
		return ""
	}
	return halt.Rule
}

func TestPeriodsAreCutInTheJobsZone(t *testing.T) {
	for _, c := range []struct {
		what, zone, limit, earlier, now string
		counts                          bool
	}{
		{"a month ends in Seoul before it does in UTC", "Asia/Seoul", "1/month", "2027-01-31T14:59:00Z", "2027-01-31T15:00:00Z", false},
		{"and in Los Angeles after", "America/Los_Angeles", "1/month", "2027-01-01T08:00:00Z", "2027-02-01T07:59:00Z", true},
		{"February ends on the 28th", "UTC", "1/month", "2027-02-28T23:59:59Z", "2027-03-01T00:00:00Z", false},
		{"a year ends", "UTC", "1/month", "2026-12-31T23:00:00Z", "2027-01-01T00:00:00Z", false},
		{"a day of 23 hours", "America/New_York", "1/day", "2027-03-14T00:00:00-05:00", "2027-03-15T00:00:00-04:00", false},
		{"a day of 25 hours", "America/New_York", "1/day", "2027-11-07T00:00:00-04:00", "2027-11-07T23:59:00-05:00", true},
		{"a day without a midnight", "America/Santiago", "1/day", "2027-09-04T23:30:00-04:00", "2027-09-05T01:00:00-03:00", false},
		{"the repeated hour is a new one", "America/New_York", "1/hour", "2027-11-07T01:30:00-04:00", "2027-11-07T01:10:00-05:00", false},
		{"an hour in a zone at half past", "Asia/Kolkata", "1/hour", "2027-01-04T09:31:00Z", "2027-01-04T10:29:00Z", true},
		{"a week runs to Sunday", "UTC", "1/week", "2026-12-28T00:00:00Z", "2027-01-03T23:59:00Z", true},
		{"and begins on Monday", "UTC", "1/week", "2027-01-03T23:59:00Z", "2027-01-04T00:00:00Z", false},
		{"a rolling span ignores midnight", "UTC", "1/24h", "2027-01-03T23:59:00Z", "2027-01-04T23:58:00Z", true},
		{"a clock that was set back", "UTC", "1/day", "2027-06-01T00:00:00Z", "2027-01-04T00:00:00Z", true},
		{"every cap holds", "UTC", "9/hour, 1/month", "2027-01-01T00:00:00Z", "2027-01-20T00:00:00Z", true},
	} {
		halt := admit(spec(t, "time_zone", c.zone, "max_runs", c.limit), []*Run{{Started: at(t, c.earlier)}}, time.Time{}, at(t, c.now))
		if (rule(halt) == "cap") != c.counts {
			t.Errorf("%s: %v", c.what, halt)
		}
	}
}

func TestDefaultCap(t *testing.T) {
	now := at(t, "2027-01-04T12:00:00Z")
	for cron, want := range map[string]int{"": 50, "0 3 * * *": 2, "*/10 * * * *": 288} {
		if got := spec(t, "schedule", cron, "time_zone", "UTC").caps(now); len(got) != 1 || got[0].Runs != want {
			t.Errorf("%q: %v", cron, got)
		}
	}
}

func TestExpiryIntervalAndBreaker(t *testing.T) {
	now := at(t, "2027-01-04T12:00:00Z")
	history := func(ago time.Duration, outcomes ...string) (runs []*Run) {
		for _, outcome := range outcomes {
			runs = append(runs, &Run{Started: now.Add(-ago), Ended: now.Add(-ago), Outcome: outcome})
		}
		return runs
	}
	five := []string{Failed, Crashed, TimedOut, OutOfScope, Stopped}
	for _, c := range []struct {
		spec *Spec
		runs []*Run
		want string
	}{
		{spec(t, "expires", "2027-01-04", "time_zone", "UTC"), nil, ""},
		{spec(t, "expires", "2027-01-04", "time_zone", "Pacific/Auckland"), nil, "expired"},
		{spec(t, "min_interval", "1h"), history(59*time.Minute, OK), "interval"},
		{spec(t), history(time.Hour, Running, OK), "overlap"},
		{spec(t), history(59*time.Minute, five...), "breaker"},
		{spec(t), history(time.Hour, five...), ""},
		{spec(t), history(0, append(five, OK, Failed)...), ""},
		{spec(t, "max_failures", "0"), history(0, five...), ""},
	} {
		if got := rule(admit(c.spec, c.runs, time.Time{}, now)); got != c.want {
			t.Errorf("%+v: %q, want %q", c.spec, got, c.want)
		}
	}
}
