package journal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

var noon = time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)

func rules(t *testing.T, j Journal, since time.Time) (string, []string) {
	t.Helper()
	var all []string
	skipped, err := j.Read(since, func(r guard.Record) { all = append(all, r.Rule) })
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(all, " "), skipped
}

func TestBadLinesAreSkippedAndATornOneFusesWithNothing(t *testing.T) {
	j := Journal{t.TempDir()}
	const row = `{"v":1,"time":"2027-01-10T01:00:00Z","what":"refuse","rule":"first"}`
	if err := os.WriteFile(filepath.Join(j.Dir, "2027-01-10.jsonl"), []byte("\ufeff"+row+"\r\n\r\n{}\n"+row[:30]), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := j.Append([]guard.Record{{Time: noon, What: "wait", Rule: "second"}}); err != nil {
		t.Fatal(err)
	}
	if got, skipped := rules(t, j, time.Time{}); got != "first second" || len(skipped) != 2 || !strings.HasSuffix(skipped[1], ".jsonl:4") {
		t.Errorf("read %q, skipped %q", got, skipped)
	}
}

func TestOldDaysArePrunedAndOtherFilesKept(t *testing.T) {
	j := Journal{t.TempDir()}
	for i, rule := range []string{"a", "b", "c"} {
		if err := j.Append([]guard.Record{{Time: noon.AddDate(0, 0, i), What: "wait", Rule: rule}}); err != nil {
			t.Fatal(err)
		}
	}
	notes := filepath.Join(j.Dir, "notes.jsonl")
	if err := os.WriteFile(notes, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	cut := noon.Add(25 * time.Hour)
	if got, _ := rules(t, j, cut); got != "c" {
		t.Errorf("since the cut: %q", got)
	}
	if err := j.Prune(cut); err != nil {
		t.Fatal(err)
	}
	if got, _ := rules(t, j, time.Time{}); got != "b c" {
		t.Errorf("after pruning: %q", got)
	}
	if _, err := os.Stat(notes); err != nil {
		t.Error(err)
	}
}
