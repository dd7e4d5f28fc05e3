//go:build unix

package job

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestCopiesAreBoundedInAgeAndSize(t *testing.T) {
	w, s := openWorkspace(t, t.TempDir())
	keep := func(days int, size int64) string {
		id := time.Now().UTC().AddDate(0, 0, -days).Format(idLayout) + "-abcdef"
		file := w.path(s.Name, copiesDir, id, "content")
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, nil, 0o600))
		must(t, os.Truncate(file, size))
		return id
	}
	want := func(ids ...string) {
		t.Helper()
		must(t, w.SetUp(s))
		if got := folderNames(w.path(s.Name, copiesDir)); !slices.Equal(got, ids) {
			t.Errorf("kept %q, want %q", got, ids)
		}
	}
	keep(31, 1)
	recent := keep(29, keptSizeLimit/2)
	want(recent)
	middle := keep(2, keptSizeLimit/2)
	want(middle, keep(1, keptSizeLimit/4))
}
