// Package history totals transcripts, and replays them through the guard's rules.
package history

import (
	"cmp"
	"hash/crc32"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/price"
)

// Source is a harness, as far as its history goes.
type Source = *harness.Harness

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

	since int64
	logs  []*transcript.Log
}

// Spend is a response, with the loop that it is charged to.
type Spend struct {
	*transcript.Request
	Log *transcript.Log
	// USD is 0 where Priced is not set.
	USD    float64
	Priced bool
}

type job struct {
	source Source
	log    *transcript.Log
}

// Scan reads the harnesses' transcripts. What it cannot read is counted, and never an error.
func Scan(sources []Source, o Options) *History {
	h := &History{Skipped: transcript.Skipped{Examples: []string{}}}
	if !o.Since.IsZero() {
		h.since = o.Since.UnixMilli()
	}
	var jobs []job
	for _, source := range sources {
		files, roots, problems := source.Transcripts()
		h.Roots = append(h.Roots, roots...)
		for _, err := range problems {
			h.Skipped.Add(unreadable(err))
		}
		for _, file := range files {
			if h.Files++; !file.Modified.Before(o.Since) {
				jobs = append(jobs, job{source, &transcript.Log{File: file}})
			}
		}
	}
	readAll(jobs, o)
	for _, j := range jobs {
		for _, id := range slices.Sorted(maps.Keys(j.log.Agents)) {
			jobs = append(jobs, job{j.source, j.log.Agents[id]})
		}
	}
	// A response belongs to the first file that holds it: a main loop before an agent, an original before its fork.
	slices.SortStableFunc(jobs, func(a, b job) int {
		return cmp.Or(cmp.Compare(rank(a.log.Agent != ""), rank(b.log.Agent != "")), cmp.Compare(rank(a.log.Borrows), rank(b.log.Borrows)), a.log.Modified.Compare(b.log.Modified))
	})
	for _, j := range jobs {
		h.logs = append(h.logs, j.log)
		h.Skipped.Add(j.log.Skipped)
	}
	h.merge(o.Prices)
	h.LockOuts = h.lockOuts()
	return h
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

func unreadable(err error) transcript.Skipped {
	return transcript.Skipped{Unreadable: 1, Examples: []string{err.Error()}}
}

func readAll(jobs []job, o Options) {
	var next atomic.Int64
	var readers sync.WaitGroup
	// Past a few readers the disk is the limit, and each may hold a long line.
	for range min(runtime.GOMAXPROCS(0), 8) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				jobs[i].read(o.Steps)
			}
		})
	}
	done := make(chan struct{})
	go func() { readers.Wait(); close(done) }()
	for {
		select {
		case <-done:
			return
		case <-time.After(200 * time.Millisecond):
			if o.Progress != nil {
				o.Progress(min(int(next.Load()), len(jobs)), len(jobs))
			}
		}
	}
}

func (j job) read(steps bool) {
	if steps {
		// A replay stores no fingerprint, so the quickest hash will do.
		checksum := fingerprint.From(crc32.New(crc32.MakeTable(crc32.Castagnoli)))
		j.log.Prepare = func(event *guard.Event) {
			j.source.Translate(event)
			engine.Prepare(event, nil, checksum, j.log.Modified)
		}
	}
	if err := j.source.ReadTranscript(j.log); err != nil {
		j.log.Skipped.Add(unreadable(err))
	}
	j.log.Close()
}

// merge keeps one copy of each response, with the largest counts of any.
func (h *History) merge(prices price.Overrides) {
	total := 0
	for _, log := range h.logs {
		total += len(log.Requests)
	}
	h.Spends = make([]Spend, 0, total)
	byKey, byTwin := make(map[uint64]int32, total), make(map[uint64]int32, total)
	for _, log := range h.logs {
		for i := range log.Requests {
			r := &log.Requests[i]
			first, isCopy := byKey[r.Key]
			if !isCopy && r.Aside {
				first, isCopy = byTwin[r.Twin]
			}
			if r.Copy = isCopy; isCopy {
				h.Spends[first].Merge(*r)
				continue
			}
			byKey[r.Key], byTwin[r.Twin] = int32(len(h.Spends)), int32(len(h.Spends))
			h.Spends = append(h.Spends, Spend{Request: r, Log: log})
		}
	}
	h.Spends = slices.DeleteFunc(h.Spends, func(s Spend) bool { return s.At < h.since })
	slices.SortFunc(h.Spends, func(a, b Spend) int { return cmp.Compare(a.At, b.At) })
	rates := rateCache(prices)
	for i := range h.Spends {
		s := &h.Spends[i]
		rate, priced := rates(s.Model)
		s.USD, s.Priced = rate.Cost(s.Usage), priced
	}
}

func rateCache(prices price.Overrides) func(model string) (price.Rate, bool) {
	type entry struct {
		rate  price.Rate
		known bool
	}
	cache := map[string]entry{}
	return func(model string) (price.Rate, bool) {
		e, cached := cache[model]
		if !cached {
			e.rate, e.known = prices.Rate(model)
			cache[model] = e
		}
		return e.rate, e.known
	}
}

// between returns the spends from one time up to another.
func (h *History) between(from, to time.Time) []Spend {
	place := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(h.Spends, t.UnixMilli(), func(s Spend, at int64) int { return cmp.Compare(s.At, at) })
		return i
	}
	return h.Spends[place(from):place(to)]
}
