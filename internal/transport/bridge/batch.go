package bridge

import (
	"errors"
	"slices"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

const (
	// batchLimit bounds how long one transaction holds the lock.
	batchLimit = 64
	// unsavedLimit bounds the reports that are kept while the state cannot be written.
	unsavedLimit = 1024
	// slackLimitMS bounds the slack that an event may claim.
	slackLimitMS = 2000
)

// batch is the events that will share the next transaction, in the order of their arrival. A transaction costs as
// much as there are waiting agents, so one for each of their events would cost the square of that.
type batch struct {
	requests []*request
	// slack is the least of theirs. It counts from decidedAt, so that the first poll after a lull is not kept.
	slack     time.Duration
	decidedAt time.Time
	timer     *time.Timer
	// unsaved is the reports whose transaction failed.
	unsaved []*request
}

// comesInCrowds reports whether the event is one of many alike, which may wait for those that have arrived behind it.
func (r *request) comesInCrowds() bool {
	return r.NoReply || r.Kind == guard.AgentGate || r.Kind == guard.Cancelled || r.slack() > 0
}

func (r *request) slack() time.Duration {
	if !r.Kind.IsGate() {
		return 0
	}
	return time.Duration(min(max(r.SlackMS, 0), slackLimitMS)) * time.Millisecond
}

func (b *Bridge) add(r *request) {
	if len(b.batch.requests) == 0 || r.slack() < b.batch.slack {
		b.batch.slack = r.slack()
	}
	b.batch.requests = append(b.batch.requests, r)
	if !r.comesInCrowds() || len(b.batch.requests) >= batchLimit {
		b.flush()
	}
}

// flushWhenDue flushes once the batch's slack has run out, which may be now.
func (b *Bridge) flushWhenDue() {
	left := b.batch.slack - time.Since(b.batch.decidedAt)
	if left <= 0 || len(b.batch.requests) == 0 {
		b.flush()
		return
	}
	b.batch.stopTimer()
	b.batch.timer = time.AfterFunc(left, func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.flush()
	})
}

func (b *batch) stopTimer() {
	if b.timer != nil {
		b.timer.Stop()
	}
}

// flush decides the batch, and answers those of its events that want a reply.
func (b *Bridge) flush() {
	if len(b.batch.requests) == 0 {
		return
	}
	requests := slices.Concat(b.batch.unsaved, b.batch.requests)
	b.batch.stopTimer()
	b.batch = batch{}
	b.decide(requests)
	b.batch.decidedAt = time.Now()
}

// decide runs one transaction. An error that meets only events without a reply shows in the next reply, which meets
// it too.
func (b *Bridge) decide(requests []*request) {
	events := make([]*guard.Event, len(requests))
	for i, r := range requests {
		events[i] = &r.Event
	}
	bell := b.Engine.Bell()
	verdicts, err := b.Engine.Handle(b.Caller, events...)
	isFault := errors.Is(err, engine.ErrFault)
	if isFault && len(requests) > 1 {
		// A fault at one event must not let a whole queue through.
		for one := range slices.Chunk(requests, 1) {
			b.decide(one)
		}
		return
	}
	for i, r := range requests {
		switch {
		case r.NoReply:
		case err == nil:
			b.send(r.ID, b.reply(&r.Event, verdicts[i], bell))
		default:
			reply := b.reply(&r.Event, b.Engine.Unjudged(&r.Event, err), bell)
			reply.Unguarded = err.Error()
			b.send(r.ID, reply)
		}
	}
	if err != nil && !isFault {
		b.batch.keepReports(requests)
	}
}

// keepReports keeps the reports of a transaction that failed for the next, so that their spend is counted late and
// not never.
func (b *batch) keepReports(requests []*request) {
	for _, r := range requests[max(0, len(requests)-unsavedLimit):] {
		if r.Prepared && r.Kind.IsReport() {
			r.NoReply = true
			r.Text = ""
			b.unsaved = append(b.unsaved, r)
		}
	}
}
