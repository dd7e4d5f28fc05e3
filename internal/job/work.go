package job

import (
	"maps"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/words"
)

// work is what a run's harnesses set out to do, and how much of it was allowed.
type work struct {
	agentsStarted, agentsRefused int
	calls                        []ledger.Row
	// wasDenied has an entry for each call that got a result.
	wasDenied map[string]bool
}

func (w *work) add(row ledger.Row) {
	switch {
	case row.Type == ledger.Call:
		w.calls = append(w.calls, row)
	case row.Type == ledger.Result && w.wasDenied == nil:
		w.wasDenied = map[string]bool{row.Call: row.Refused}
	case row.Type == ledger.Result:
		w.wasDenied[row.Call] = row.Refused
	case row.Refused:
		w.agentsRefused++
	default:
		w.agentsStarted++
	}
}

// denials counts by tool the calls that the harness did not permit. The agent gave up if such a call was a tool's last.
// A missing result tells something only if the run is complete.
func (w *work) denials(isComplete bool) (counts map[string]int, gaveUp bool) {
	counts = map[string]int{}
	lastWasDenied := map[string]bool{}
	for _, call := range w.calls {
		denied, hasResult := w.wasDenied[call.Call]
		denied = denied || !hasResult && call.NeedsResult && isComplete
		lastWasDenied[call.Tool] = denied
		if denied {
			counts[call.Tool]++
		}
	}
	return counts, slices.Contains(slices.Collect(maps.Values(lastWasDenied)), true)
}

// addObstacles says what kept the agent from its work. A denied call that it found a way around is only a warning.
func (r *Run) addObstacles(isComplete bool) {
	if refused := r.work.agentsRefused; refused > 0 && r.work.agentsStarted == 0 {
		r.alarm(Blocked, "the guard refused every agent that the run asked for, %d in all", refused)
	}
	changedNothing := len(r.Changes) == 0
	refusedWrite := func(v guard.Record) bool { return v.Path != "" && !v.Observed }
	if changedNothing && slices.ContainsFunc(r.Verdicts, refusedWrite) {
		r.alarm(Blocked, "the run changed nothing, and the guard refused it a write outside the job's scope")
	}
	counts, gaveUp := r.work.denials(isComplete)
	if len(counts) == 0 {
		return
	}
	var calls []string
	for _, tool := range slices.Sorted(maps.Keys(counts)) {
		calls = append(calls, words.Count(counts[tool], "call", "calls")+" of "+tool)
	}
	text := "the harness did not permit " + strings.Join(calls, ", ") + "; allow what the job needs in its command"
	if changedNothing || gaveUp {
		r.alarm(Blocked, "%s", text)
	} else {
		r.Warnings = append(r.Warnings, text)
	}
}
