package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/job/ledger"
)

// What a job keeps in its private folder.
const (
	// runsDir holds a ledger for each run.
	runsDir = "runs"
	// liveDir holds a folder for each open run.
	liveDir = "live"
	// pendingDir holds the commits that are still to be made.
	pendingDir = "pending"
	// unreviewedDir holds a file for each run that halts the repository's jobs until it is reviewed.
	unreviewedDir = "unreviewed"
	// copiesDir holds a folder for each run that changed uncommitted work, with that work as it was.
	copiesDir = "copies"
	// outputsDir holds the end of the output of each run that had trouble.
	outputsDir = "outputs"
	// contactsFile holds the job's notify command and ping address, as they were last trusted.
	contactsFile = "contacts.json"
	// leftoversFile lists the uncommitted files that are the job's own.
	leftoversFile = "leftovers.json"
	// unfinishedFile is there while the job's worktree is being made.
	unfinishedFile = "unfinished-worktree"
	// jobFile is the ledger of the job's schedules and reviews.
	jobFile = "job" + ledgerSuffix
	// refusalsPrefix begins the name of each day's ledger of refusals.
	refusalsPrefix = "refusals-"
	ledgerSuffix   = ".jsonl"
)

const (
	// idLayout begins a run's id, so that names sort by time and old files need not be opened to be counted.
	idLayout = "20060102T150405.000Z"
	// runsRead is how many of the latest ledgers are read before a run starts.
	runsRead = 50
)

// farFuture, passed to runs as since, has no ledger read for its time alone.
var farFuture = time.Unix(1<<40, 0)

// path is a file in the job's private folder.
func (w *Workspace) path(job string, names ...string) string {
	return filepath.Join(w.private, job, filepath.Join(names...))
}

func (w *Workspace) ledgerPath(job, run string) string { return w.path(job, runsDir, run+ledgerSuffix) }

// startOf reads the time with which a run's id begins.
func startOf(id string) (time.Time, error) {
	stamp, _, _ := strings.Cut(id, "-")
	return time.Parse(idLayout, stamp)
}

func refusalsFile(at time.Time) string {
	return refusalsPrefix + at.UTC().Format(time.DateOnly) + ledgerSuffix
}

// runs lists a job's runs in order. It reads the ledgers of the latest few, of open runs and of those that started
// after since. Of the others it knows only when they started.
func (w *Workspace) runs(job string, latest int, since time.Time) ([]*Run, error) {
	byID, err := w.findLedgers(job)
	if err != nil {
		return nil, err
	}
	live, _ := os.ReadDir(w.path(job, liveDir))
	runs := make([]*Run, 0, len(byID))
	for i, id := range slices.Sorted(maps.Keys(byID)) {
		r := byID[id]
		isLive := slices.ContainsFunc(live, func(entry fs.DirEntry) bool { return entry.Name() == id })
		if i >= len(byID)-latest || isLive || r.Started.After(since) {
			if err := r.read(); err != nil {
				return nil, err
			}
			// Only a run in this work tree's private folder can still be ended.
			if r.Outcome == Running && !strings.HasPrefix(r.Ledger, w.private) {
				r.Outcome = Crashed
			}
		}
		runs = append(runs, r)
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return cmp.Compare(a.Started.UnixMilli(), b.Started.UnixMilli()) })
	return runs, nil
}

// findLedgers returns a job's runs by id, unread: those that other clones committed, those from before a `git init`,
// and its own, which replace their committed copies.
func (w *Workspace) findLedgers(job string) (map[string]*Run, error) {
	byID := map[string]*Run{}
	dirs := []string{
		filepath.Join(w.Root, exportDir, job),
		filepath.Join(w.outsideGit(), job, runsDir),
		w.path(job, runsDir),
	}
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the ledger cannot be read: %w", err)
		}
		for _, entry := range entries {
			id, isLedger := strings.CutSuffix(entry.Name(), ledgerSuffix)
			if started, err := startOf(id); err == nil && isLedger {
				byID[id] = &Run{ID: id, Job: job, Started: started, Ledger: filepath.Join(dir, entry.Name())}
			}
		}
	}
	return byID, nil
}

// events returns a job's rows that belong to no run: its schedules and reviews, and its refusals since a time.
func (w *Workspace) events(job string, since time.Time) ([]ledger.Row, error) {
	entries, _ := os.ReadDir(w.path(job))
	var all []ledger.Row
	for _, entry := range entries {
		name := entry.Name()
		recentRefusals := strings.HasPrefix(name, refusalsPrefix) && name >= refusalsFile(since)
		if name == jobFile || recentRefusals {
			rows, _, err := ledger.Read(w.path(job, name))
			if err != nil {
				return nil, err
			}
			all = append(all, rows...)
		}
	}
	return slices.DeleteFunc(all, func(r ledger.Row) bool { return r.Type == ledger.Refusal && r.Time.Before(since) }), nil
}
