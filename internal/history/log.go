package history

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"sync"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

// Log is what is kept of one loop's transcript. Times are in Unix milliseconds.
type Log struct {
	transcript.File
	transcript.About

	lacks    guard.Lacks
	requests []Request
	// isCopy says of each request whether another file has been found to own it.
	isCopy   []bool
	lockOuts []LockOut
	// steps is empty unless Options.Steps is set.
	steps []step
	// windows is the plan's windows after each response, by its place in requests, where a harness records them.
	windows map[int32][]guard.Window
}

// Request is one billed response.
type Request struct {
	transcript.Spend
	At int64
	// USD is what it cost, and 0 unless Priced is set. Guessed means that the price is a related model's.
	USD             float64
	Priced, Guessed bool
	Rewrite         Rewrite
	// cacheSeconds is how long the harness says that its cache lasts, or 0.
	cacheSeconds int32
}

// merge takes in another copy of the response. The largest counts hold, since early lines have placeholders.
func (r *Request) merge(other *transcript.Spend) {
	r.Unfinished = r.Unfinished && other.Unfinished
	if other.Tokens() >= r.Tokens() {
		r.Usage = other.Usage
		r.StatedUSD = other.StatedUSD
	}
}

// fileScan reads one file into logs: the file's own, and one for each agent whose lines it also holds.
type fileScan struct {
	harness *harness.Harness
	file    transcript.File

	log     *Log
	agents  []*Log
	skipped transcript.Skipped
}

func (s *fileScan) read(withSteps bool) {
	feed := &transcript.Feed{File: s.file}
	var digest *digester
	if withSteps {
		feed.Purpose = transcript.ForReplay
		hasher := hashers.Get().(*fingerprint.Hasher)
		defer hashers.Put(hasher)
		digest = &digester{s.harness, feed, hasher}
	}
	own := newLogBuilder(digest)
	agents := map[string]*logBuilder{}
	feed.Take = func(entry *transcript.Entry) {
		if entry.Loop == "" {
			own.take(entry)
			return
		}
		if agents[entry.Loop] == nil {
			agents[entry.Loop] = newLogBuilder(digest)
		}
		agents[entry.Loop].take(entry)
	}
	if err := s.harness.ReadTranscript(feed); err != nil {
		feed.Skipped.Add(unreadable(err))
	}
	s.skipped = feed.Skipped
	s.log = own.finish(feed, s.harness)
	for _, id := range slices.Sorted(maps.Keys(agents)) {
		log := agents[id].finish(feed, s.harness)
		log.Agent = id
		log.Call = agents[id].spawnedBy
		s.agents = append(s.agents, log)
	}
}

// hashers keep their room from file to file. A replay stores no fingerprint, so the quickest hash will do.
var hashers = sync.Pool{New: func() any { return fingerprint.From(crc32.New(crc32.MakeTable(crc32.Castagnoli))) }}

// digester completes events as the engine would, up to their fingerprints.
type digester struct {
	harness *harness.Harness
	feed    *transcript.Feed
	hasher  *fingerprint.Hasher
}

func (d *digester) translate(event *guard.Event) {
	event.Attended = !d.feed.Unattended
	d.harness.Translate(event)
}

func (d *digester) prepare(event *guard.Event) { engine.Prepare(event, nil, d.hasher, event.At) }

// logBuilder collects one loop's entries.
type logBuilder struct {
	requests []Request
	// places finds a response in requests by its key.
	places   map[uint64]int
	lockOuts []LockOut
	windows  map[int32][]guard.Window
	// reading is the plan's latest windows.
	reading []guard.Window
	// spawnedBy is the call that started the loop. It counts only for an agent in its session's file.
	spawnedBy string
	// steps is nil unless a replay is wanted.
	steps *stepBuilder
}

func newLogBuilder(digest *digester) *logBuilder {
	b := &logBuilder{places: map[uint64]int{}}
	if digest != nil {
		b.steps = newStepBuilder(digest)
	}
	return b
}

func (b *logBuilder) take(entry *transcript.Entry) {
	switch entry.Kind {
	case transcript.Spent:
		b.addSpend(entry)
	case transcript.PlanRead:
		b.addReading(entry.Windows)
	case transcript.LockedOut:
		b.addLockOut(entry)
	case transcript.Spawned:
		b.spawnedBy = entry.Call.ID
	default:
		if b.steps != nil {
			b.steps.take(entry)
		}
	}
}

func (b *logBuilder) addSpend(entry *transcript.Entry) {
	if place, seen := b.places[entry.Spend.Key]; seen {
		b.requests[place].merge(&entry.Spend)
		return
	}
	place := len(b.requests)
	b.places[entry.Spend.Key] = place
	b.requests = append(b.requests, Request{Spend: entry.Spend, At: entry.At, cacheSeconds: entry.Timing.CacheSeconds})
	if spend := &entry.Spend; b.steps != nil && !spend.Extra && !spend.Relayed && !spend.Ungated {
		b.steps.addResponse(entry, place)
	}
}

// addReading gives the latest response its first reading. A later one repeats it, or is that of a failed request.
func (b *logBuilder) addReading(windows []guard.Window) {
	if len(windows) == 0 {
		return
	}
	b.reading = windows
	if b.windows == nil {
		b.windows = map[int32][]guard.Window{}
	}
	if last := int32(len(b.requests) - 1); last >= 0 && b.windows[last] == nil {
		b.windows[last] = windows
	}
}

// addLockOut blames the fullest window for a lock-out that names none.
func (b *logBuilder) addLockOut(entry *transcript.Entry) {
	locked := entry.LockOut
	if locked == (transcript.LockOut{}) && len(b.reading) > 0 {
		fullest := slices.MaxFunc(b.reading, func(a, b guard.Window) int { return cmp.Compare(a.Percent, b.Percent) })
		locked = transcript.LockOut{Window: fullest.Kind, ResetsAt: fullest.ResetsAt.UnixMilli()}
	}
	b.lockOuts = append(b.lockOuts, newLockOut(entry.At, locked))
}

// finish returns the log, without the spare room of its lists.
func (b *logBuilder) finish(feed *transcript.Feed, h *harness.Harness) *Log {
	log := &Log{
		File:     feed.File,
		About:    feed.About,
		lacks:    h.Lacks(),
		requests: slices.Clone(b.requests),
		isCopy:   make([]bool, len(b.requests)),
		lockOuts: b.lockOuts,
		windows:  b.windows,
	}
	if b.steps != nil {
		log.steps = b.steps.finish()
	}
	return log
}
