package engine

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"agent-guard/internal/engine/journal"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
)

// samples lists the files of each released format. They are never regenerated.
func samples(t *testing.T, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join("..", "..", "testdata", "formats", "*", pattern))
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	return paths
}

func TestSampleStateOpensWhole(t *testing.T) {
	strict, _ := cbor.DecOptions{ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()
	for _, path := range append(samples(t, "state.db"), samples(t, "*/state.db")...) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Dir(path))); err != nil {
			t.Fatal(err)
		}
		err := store.NewBolt(dir, func(err error) { t.Error(err) }).Update(func(tx store.Tx) error {
			docs, sessions := New(dir, nil).newDocuments(tx), append(tx.Keys(livePrefix), tx.Keys(pastPrefix)...)
			all := map[string]any{poolKey: &guard.Pool{}}
			for _, key := range sessions {
				all[key] = &guard.Session{}
			}
			for key, document := range all {
				if !docs.get(key, document) {
					t.Errorf("%s: %s is lost", path, key)
				} else if err := strict.Unmarshal(tx.Get(key)[headerSize:], document); err != nil {
					t.Errorf("%s: %s: %v", path, key, err)
				}
			}
			if len(sessions) == 0 {
				t.Errorf("%s has no session", path)
			}
			return docs.err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// sameRows checks that what was read from a file still says all that the file does.
func sameRows[Row any](t *testing.T, path string, rows []Row) {
	data, _ := os.ReadFile(path)
	stored := "[" + strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", ",") + "]"
	read, _ := json.Marshal(rows)
	var want, got any
	if json.Unmarshal([]byte(stored), &want) != nil || json.Unmarshal(read, &got) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s\nholds %s\nreads as %s", path, stored, read)
	}
}

func TestSampleJournalOpensWhole(t *testing.T) {
	for _, path := range samples(t, "journal/*.jsonl") {
		type row struct {
			Version int `json:"v"`
			guard.Record
		}
		var rows []row
		if _, err := (journal.Journal{Dir: filepath.Dir(path)}).Read(time.Time{}, func(r guard.Record) { rows = append(rows, row{1, r}) }); err != nil {
			t.Error(err)
		}
		sameRows(t, path, rows)
	}
}

func TestSampleLedgersOpenWhole(t *testing.T) {
	for _, path := range append(samples(t, "ledgers/*/*.jsonl"), samples(t, "ledgers/*/runs/*.jsonl")...) {
		rows, _, err := ledger.Read(path)
		if err != nil {
			t.Error(err)
		}
		sameRows(t, path, rows)
	}
}
