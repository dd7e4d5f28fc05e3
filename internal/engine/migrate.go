package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Format 1 kept each memo in a JSON file of its own, named by the checksum of its session or process.

func (e *Engine) oldMemoDir() string { return filepath.Join(e.dir, "memos") }

// importOldMemos moves those files' content into the store, if there are any. Of a session that has ended,
// only the cursors stay.
func (t *Tx) importOldMemos() {
	if _, err := os.Stat(t.engine.oldMemoDir()); err != nil || t.rehearsal || t.importedMemos {
		return
	}
	t.importedMemos = true
	for _, id := range slices.Concat(t.docs.ids(livePrefix), t.docs.ids(pastPrefix)) {
		session := t.docs.Session(id)
		if session == nil {
			continue
		}
		for name, value := range t.readOldMemo(session.Harness + id) {
			if offset, err := strconv.ParseInt(value, 10, 64); err == nil {
				t.importOldCursor(cursorsOf(id)+name, offset)
			}
			if values := t.docs.memo(sessionMemoPrefix + id); values[name] == "" {
				values[name] = value
			}
		}
		if process := session.Process; !session.Ended {
			old := t.readOldMemo(fmt.Sprintf("{%d %d}", process.PID, process.Started))
			maps.Copy(t.docs.memo(processMemoPrefix+process.Key()), old)
		}
	}
}

// importOldCursor leaves a newer cursor alone, in case the files could not be removed after an earlier import.
func (t *Tx) importOldCursor(key string, offset int64) {
	if !t.docs.get(key, &Cursor{}) {
		t.docs.put(key, Cursor{Offset: offset})
	}
}

// readOldMemo returns a file's values under the names that they have now. One that cannot be read has none.
func (t *Tx) readOldMemo(owner string) memoValues {
	data, _ := os.ReadFile(filepath.Join(t.engine.oldMemoDir(), checksum(owner)))
	var old memoValues
	// The files were written over in place, so the rest of a longer one may follow the first value.
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&old)
	values := memoValues{}
	for sum, value := range old {
		values[t.Fingerprint(sum)] = value
	}
	return values
}
