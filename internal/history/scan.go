// Package history totals transcripts, and replays them through the guard's rules.
//
// Scan has each harness's reader turn its files into entries, and keeps a Log of each loop. Totals, bursts and
// lock-outs come from the responses in those logs. A Timeline puts the logs' steps in order of time, for Replay
// and Suggest.
package history

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/price"
)

// Options says what to read.
type Options struct {
	// Since leaves out what is older, unless it is zero.
	Since  time.Time
	Prices price.Overrides
	// Steps asks for what a replay needs, which takes longer.
	Steps bool
	// Progress, if set, is called a few times a second.
	Progress func(done, total int)
}

// History is every response once, in order of time.
type History struct {
	Spends   []Spend
	LockOuts []LockOut
	Skipped  transcript.Skipped
	Files    int
	// Roots is where transcripts were looked for.
	Roots []string

	since  int64
	logs   []*Log
	models catalogue
	// projects has each session's project, once one has been asked for.
	projects map[string]string
	// metered says of each session whether no plan covered it, once that has been asked.
	metered map[string]bool
}

// Spend is a response, with the loop that it is charged to.
type Spend struct {
	*Request
	Log *Log
}

const (
	// readersLimit is where the disk becomes the limit. Each reader may also hold a long line.
	readersLimit     = 8
	progressInterval = 200 * time.Millisecond
)

// Scan reads the harnesses' transcripts. What it cannot read is counted, and never an error.
func Scan(harnesses []*harness.Harness, o Options) *History {
	h := &History{Skipped: transcript.Skipped{Examples: []string{}}}
	if !o.Since.IsZero() {
		h.since = o.Since.UnixMilli()
	}
	scans := h.list(harnesses, o.Since)
	readAll(scans, o)
	slices.SortStableFunc(scans, func(a, b *fileScan) int { return byOwnership(a.log, b.log) })
	for _, scan := range scans {
		h.logs = append(h.logs, scan.log)
		h.logs = append(h.logs, scan.agents...)
		h.Skipped.Add(scan.skipped)
	}
	slices.SortStableFunc(h.logs, byOwnership)
	// The rest does not touch the steps.
	var steps sync.WaitGroup
	defer steps.Wait()
	steps.Go(h.dropCopiedLines)
	h.collectSpends()
	h.markRewrites()
	h.priceSpends(o.Prices)
	h.Spends = slices.DeleteFunc(h.Spends, func(s Spend) bool { return s.At < h.since })
	h.LockOuts = h.lockOuts()
	return h
}

// list returns the files that have been written since a time.
func (h *History) list(harnesses []*harness.Harness, since time.Time) (scans []*fileScan) {
	for _, source := range harnesses {
		files, roots, problems := source.Transcripts()
		h.Files += len(files)
		h.Roots = append(h.Roots, roots...)
		for _, err := range problems {
			h.Skipped.Add(unreadable(err))
		}
		for _, file := range files {
			if !file.Modified.Before(since) {
				scans = append(scans, &fileScan{harness: source, file: file})
			}
		}
	}
	return scans
}

func unreadable(err error) transcript.Skipped {
	return transcript.Skipped{Unreadable: 1, Examples: []string{err.Error()}}
}

func readAll(scans []*fileScan, o Options) {
	var readers errgroup.Group
	readers.SetLimit(min(runtime.GOMAXPROCS(0), readersLimit))
	var done atomic.Int64
	reported := time.Now()
	for _, scan := range scans {
		readers.Go(func() error {
			scan.read(o.Steps)
			done.Add(1)
			return nil
		})
		if o.Progress != nil && time.Since(reported) >= progressInterval {
			o.Progress(int(done.Load()), len(scans))
			reported = time.Now()
		}
	}
	_ = readers.Wait()
}

// byOwnership orders logs so that what several hold belongs to the first: a main loop comes before an agent, and an
// original before its fork.
func byOwnership(a, b *Log) int {
	return cmp.Or(
		falseFirst(a.Agent != "", b.Agent != ""),
		falseFirst(a.HoldsCopies, b.HoldsCopies),
		a.Modified.Compare(b.Modified),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// collectSpends keeps one copy of each response, with the largest counts of any. An agent's response that its parent's
// file quotes belongs to the agent, if that has a file.
func (h *History) collectSpends() {
	total := 0
	for _, log := range h.logs {
		total += len(log.requests)
	}
	h.Spends = make([]Spend, 0, total)
	byKey := make(map[uint64]int32, total)
	bySideKey := make(map[uint64]int32, total)
	collect := func(log *Log, i int) {
		r := &log.requests[i]
		original, found := byKey[r.Key]
		if !found && r.OnTheSide {
			original, found = bySideKey[r.SideKey]
		}
		if found {
			log.isCopy[i] = true
			h.Spends[original].merge(&r.Spend)
			return
		}
		byKey[r.Key] = int32(len(h.Spends))
		bySideKey[r.SideKey] = int32(len(h.Spends))
		h.Spends = append(h.Spends, Spend{Request: r, Log: log})
	}
	for _, relayed := range []bool{false, true} {
		for _, log := range h.logs {
			for i := range log.requests {
				if log.requests[i].Relayed == relayed {
					collect(log, i)
				}
			}
		}
	}
	slices.SortFunc(h.Spends, func(a, b Spend) int { return cmp.Compare(a.At, b.At) })
}

// between returns the spends from one time to another, both included.
func (h *History) between(from, to time.Time) []Spend {
	place := func(at int64) int {
		i, _ := slices.BinarySearchFunc(h.Spends, at, func(s Spend, at int64) int { return cmp.Compare(s.At, at) })
		return i
	}
	return h.Spends[place(from.UnixMilli()):place(to.UnixMilli()+1)]
}
