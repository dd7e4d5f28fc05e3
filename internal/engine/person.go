package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// Status describes the pool and every session that still counts. The one named by keep counts even if it is silent.
func (e *Engine) Status(keep string) (status guard.Status, err error) {
	policy := &e.Config.Policy
	// A fault shows in the status itself.
	_ = e.Sync(time.Second)
	err = e.view(func(docs *documents, now time.Time) {
		sessions := slices.DeleteFunc(docs.live(), func(s *guard.Session) bool {
			return s.ID != keep && !s.Active(policy, docs, now)
		})
		status = guard.Survey(policy, docs.Pool(), docs, sessions, now)
		if e.Config.Store == "" {
			return
		}
		this := docs.Pool().Peer(e.machineName(), now).Status(policy, now)
		this.This = true
		status.Machines = append(status.Machines, this)
		for _, peer := range e.peers {
			status.Machines = append(status.Machines, peer.Status(policy, now))
		}
	})
	return status, err
}

// LastCalled is when a harness last sent an event, or the zero time.
func (e *Engine) LastCalled(harness string) (last time.Time, err error) {
	err = e.view(func(docs *documents, _ time.Time) {
		last = docs.lastCalled(harness)
		for _, id := range docs.ids(livePrefix) {
			if s := docs.Session(id); s != nil && s.Harness == harness && s.Seen.After(last) {
				last = s.Seen
			}
		}
	})
	return last, err
}

// Give carries out a person's order in the session whose id begins with the prefix, and in its forks, or in all
// sessions if the prefix is empty. It returns the session's whole id.
func (e *Engine) Give(order guard.Order, prefix string) (id string, err error) {
	err = e.update(func(docs *documents, now time.Time) (err error) {
		if prefix == "" {
			docs.Pool().Give(order, docs, now)
			return nil
		}
		id, err = docs.completeID(prefix)
		if err != nil {
			return err
		}
		for _, suffix := range append(docs.ids(livePrefix+id+forkSeparator), "") {
			if s := docs.Session(forkID(id, suffix)); s != nil {
				state := guard.State{Session: s, Original: docs.originalOf(s), Pool: docs.Pool()}
				state.Give(&e.Config.Policy, order, now)
			}
		}
		return nil
	})
	if err == nil {
		e.record(order.Record(id, e.Now()))
		e.Ring()
	}
	return id, err
}

// completeID returns the id of the one session that a prefix names.
func (d *documents) completeID(prefix string) (string, error) {
	if d.Session(prefix) != nil {
		return prefix, nil
	}
	endings := slices.Concat(d.ids(livePrefix+prefix), d.ids(pastPrefix+prefix))
	endings = slices.DeleteFunc(endings, func(ending string) bool { return strings.Contains(ending, forkSeparator) })
	switch len(endings) {
	case 0:
		return "", fmt.Errorf("no session goes by %.40q; `agent-guard status` lists the live ones", prefix)
	case 1:
		return prefix + endings[0], nil
	}
	return "", fmt.Errorf("%d sessions' ids begin with %.40q; give more of the id", len(endings), prefix)
}
