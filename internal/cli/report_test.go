package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

var morning = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func reportOn(t *testing.T, records []guard.Record) string {
	e := engine.New(t.TempDir(), config.Resolve())
	e.Now = func() time.Time { return morning.Add(12 * time.Hour) }
	if err := e.Journal().Append(records); err != nil {
		t.Fatal(err)
	}
	report, err := newJournalReport(e, reportOptions{events: eventsListed, session: "mine"})
	if err != nil {
		t.Fatal(err)
	}
	p := &page{}
	report.write(p)
	return p.String()
}

func TestReportListsEachEventOnceWithWhatWasLeftUndone(t *testing.T) {
	var records []guard.Record
	add := func(minute, times int, r guard.Record) {
		r.Time = morning.Add(time.Duration(minute) * time.Minute)
		for range times {
			records = append(records, r)
		}
	}
	add(0, 1, guard.Record{Session: "mine", What: "ask", Rule: "starts"})
	add(1, 40, guard.Record{Session: "a", What: "park", Rule: "reserve", Window: "five_hour", Percent: 96, Agent: true})
	add(2, 9, guard.Record{Session: "a", What: "wait", Rule: "stall"})
	add(3, 1, guard.Record{Session: "b", What: "stop", Rule: "budget", Observed: true})
	add(30, 1, guard.Record{Session: "mine", What: "answer", Rule: "starts", Detail: "no"})
	add(30, 3, guard.Record{Session: "mine", What: "refuse", Rule: "starts"})
	add(180, 40, guard.Record{Session: "a", What: "resume", Rule: "reserve", Agent: true})
	add(200, 2, guard.Record{Session: "c", What: "wind-down", Rule: "budget", Agent: true})
	add(201, 1, guard.Record{Session: "c", What: "stop", Rule: "budget", Agent: true})
	add(201, 1, guard.Record{Session: "c", What: "stop", Rule: "budget"})
	add(300, 1, guard.Record{Session: "a", What: "park", Rule: "reserve"})
	const want = `What happened
  2027-01-04 09:00  this session
      The starts rule asked you (you said no) and refused new agents.
      Left undone: 3 agents were not started.
  2027-01-04 09:01  session a
      With the 5-hour window 96% full, the reserve rule parked 40 loops
      and let the work go on at 12:00.
  2027-01-04 12:20  session c
      The budget rule stopped the session.
      Left undone: the rest of the turn; 2 agents handed back only a part.
  2027-01-04 14:00  session a
      The reserve rule parked 1 loop.
      Left undone: 1 parked loop has not gone on.

What the guard did`
	if got := reportOn(t, records); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestReportListsOnlyTheLatestEventsAndCountsAll(t *testing.T) {
	var records []guard.Record
	for i := range 1000 {
		records = append(records, guard.Record{Time: morning, Session: fmt.Sprint("s", i), What: "stop", Rule: "daily"})
	}
	got := reportOn(t, records)
	for _, part := range []string{"the latest 20 of 1000", "session s980\n", "session s999\n", "stop 1000"} {
		if !strings.Contains(got, part) || strings.Contains(got, "s979") {
			t.Fatalf("%q is missing from, or too much is in:\n%s", part, got)
		}
	}
}

func TestReportCallsAnOrderedStopNoRule(t *testing.T) {
	got := reportOn(t, []guard.Record{{Time: morning, Session: "a", What: string(guard.Stop), Rule: "stop"}})
	if !strings.Contains(got, "As ordered, the guard stopped the session.") {
		t.Errorf("got:\n%s", got)
	}
}

func TestReportTellsEveryOrderInPlainWords(t *testing.T) {
	var records []guard.Record
	var want string
	for _, c := range []struct {
		detail string
		agent  bool
		want   string
	}{
		{"pause all", false, "You turned the guard off for a while."},
		{"resume", false, "You put the limits back in force."},
		{"pause all", false, "You turned the guard off for a while."},
		{"allow agents", false, "You lifted the agent limits for a while."},
		{"allow all", true, "You released one agent."},
		{"stop", true, "One agent was told to stop."},
		{"stop", false, "All running work was told to stop."},
		{"priority low", false, "The priority was set to low."},
	} {
		records = append(records, guard.Record{
			Time: morning, Session: "a", What: guard.WhatOverride, Detail: c.detail, Agent: c.agent,
		})
		want += "  2027-01-04 09:00  session a\n      " + c.want + "\n"
	}
	if got := reportOn(t, records); !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}
