//go:build unix

package job

import (
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
)

func TestOutcomesOfANightlyJobOfLowPriority(t *testing.T) {
	w, s := openWorkspace(t, t.TempDir())
	now := time.Now()
	w.Now = func() time.Time { return now }
	w.Warn = func(string, ...any) {}
	stop := func(rule string) ledger.Row {
		return ledger.Row{Type: ledger.Verdict, Verdict: &guard.Record{What: string(guard.Stop), Rule: rule}}
	}
	night := func(code int, rows ...ledger.Row) string {
		now = now.Add(24 * time.Hour)
		l, err := w.Begin(s, Options{})
		must(t, err)
		rows = append(rows, ledger.Row{Type: ledger.Spend, Calls: 3})
		must(t, ledger.Append(l.Ledger, now, rows...))
		r, err := l.End(Exit{Code: code})
		must(t, err)
		if isQuiet := len(r.notice().lines) == 0; isQuiet != (r.Outcome == Postponed) {
			t.Errorf("%s: quiet is %v", r.Outcome, isQuiet)
		}
		return r.Outcome
	}
	noRoom := stop(guard.RuleLowPriority)
	var got []string
	for range 5 {
		got = append(got, night(1, noRoom))
	}
	got = append(got,
		night(1, ledger.Row{Type: ledger.Spend, Tokens: 20_000}, noRoom),
		night(1, noRoom, stop("daily")),
		night(2, noRoom),
	)
	want := []string{Postponed, Postponed, Postponed, Starved, Postponed, Stopped, Stopped, Stopped}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		t.Errorf("got %q, want %q", got, want)
	}
}
