package job

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/job/tree"
)

// The bounds on the copies that a job keeps. The latest run's are kept whatever their size.
const (
	keptFor       = 30 * 24 * time.Hour
	keptSizeLimit = 1 << 30
	// leftoversLimit bounds how many of its own uncommitted files a job remembers.
	leftoversLimit = 20_000
)

// Restore brings back the work that a run lost: that of the run whose id begins with the prefix, or with no prefix
// of the latest run that has copies. Given paths, it brings back only those files.
func (w *Workspace) Restore(job, prefix string, paths []string) (run string, restored tree.Restored, err error) {
	dir := ""
	for _, name := range folderNames(w.private) {
		for _, id := range folderNames(w.path(name, copiesDir)) {
			if (job == "" || strings.EqualFold(job, name)) && strings.HasPrefix(id, prefix) && id > run {
				run = id
				dir = w.path(name, copiesDir, id)
			}
		}
	}
	if run == "" {
		return "", restored, fmt.Errorf("no such run has copies in %s; they are kept for %d days after a run has "+
			"changed uncommitted work", w.Root, keptFor/(24*time.Hour))
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = w.nameOfCopy(path)
	}
	restored, err = tree.Restore(dir, w.Place, names)
	return run, restored, err
}

// nameOfCopy returns a typed path relative to the root. It follows no link in the work tree, where the run may have
// put one in place of the file or its folder.
func (w *Workspace) nameOfCopy(path string) string {
	name, err := filepath.Rel(w.Root, absolute(path, resolved(w.dir)))
	if err != nil || !filepath.IsLocal(name) {
		name = filepath.Join(w.scopeName(filepath.Dir(path), w.dir), filepath.Base(path))
	}
	return filepath.ToSlash(name)
}

// pruneKept deletes the job's copies and outputs that are too old, and the oldest beyond the size limit.
func (w *Workspace) pruneKept(job string) {
	for _, kind := range []string{copiesDir, outputsDir} {
		entries, _ := os.ReadDir(w.path(job, kind))
		var total int64
		for i, entry := range slices.Backward(entries) {
			path := w.path(job, kind, entry.Name())
			total += sizeOf(path)
			started, _ := startOf(entry.Name())
			if w.Now().Sub(started) > keptFor || total > keptSizeLimit && i < len(entries)-1 {
				_ = os.RemoveAll(path)
			}
		}
	}
}

func sizeOf(path string) (total int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}

// leftovers is the uncommitted files that the job's own runs wrote, each with its stamp. While a file has that stamp
// it is nobody's work but the job's, and the next run may replace it.
type leftovers map[string]string

func stampOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// readLeftovers returns those that nobody has touched since, in order.
func (l *Live) readLeftovers() (paths []string) {
	var known leftovers
	data, _ := os.ReadFile(l.w.path(l.Spec.Name, leftoversFile))
	_ = json.Unmarshal(data, &known) // Without the list, every file is taken for a person's.
	for path, stamp := range known {
		if stampOf(filepath.Join(l.Place.Root, path)) == stamp {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// saveLeftovers records the earlier ones, and the files of this run's that hold no work of a person's.
func (l *Live) saveLeftovers(report tree.Report) error {
	paths := slices.Clone(l.Leftovers)
	for _, c := range report.Changes {
		isNew := c.Committable && !l.Spec.Commit || c.Ignored && c.How == "added"
		isStray := l.Spec.Branch != "" && !c.Mixed && !c.LostWork
		// A build's output that has been reported as overwritten once is the job's from then on.
		if isNew || isStray || c.Ignored && c.LostWork {
			paths = append(paths, c.Path)
		}
	}
	known := leftovers{}
	for _, path := range paths[:min(len(paths), leftoversLimit)] {
		if stamp := stampOf(filepath.Join(l.Place.Root, path)); stamp != "" {
			known[path] = stamp
		}
	}
	if len(known) == 0 {
		return nil
	}
	return writeJSON(l.w.path(l.Spec.Name, leftoversFile), known)
}
