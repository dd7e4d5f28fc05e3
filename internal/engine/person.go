package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
)

// Status describes the pool and every session that still counts. The session named by keep counts even if it is silent.
func (e *Engine) Status(keep string) (status guard.Status, err error) {
	policy := &e.Config.Policy
	// A fault shows in the status itself.
	_ = e.Sync(time.Second)
	err = e.view(func(docs *documents, now time.Time) {
		docs.Pool().Reap(policy, docs, now)
		sessions := slices.DeleteFunc(docs.live(), func(s *guard.Session) bool { return s.ID != keep && !s.Active(policy, now) })
		if status = guard.Survey(policy, docs.Pool(), sessions, now); e.Config.Store != "" {
			for _, peer := range append([]guard.Peer{docs.Pool().Peer(e.machineName(), now)}, e.peers...) {
				status.Machines = append(status.Machines, peer.Status(policy, now))
			}
			status.Machines[0].This = true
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

// Give carries out a person's order in the session whose id begins with the prefix, or in all if that is
// empty. It returns the session's whole id.
func (e *Engine) Give(order guard.Order, prefix string) (session string, err error) {
	err = e.update(func(docs *documents, now time.Time) (err error) {
		if prefix == "" {
			docs.Pool().Give(order, now)
			return nil
		}
		s, err := docs.find(prefix)
		if s != nil {
			session = s.ID
			guard.State{Session: s, Pool: docs.Pool()}.Give(&e.Config.Policy, order, now)
		}
		return err
	})
	if err == nil {
		e.record(order.Record(session, e.Now()))
		e.ring()
	}
	return session, err
}

func (d *documents) find(prefix string) (*guard.Session, error) {
	if s := d.Session(prefix); s != nil {
		return s, nil
	}
	switch keys := slices.Concat(d.tx.Keys(livePrefix+prefix), d.tx.Keys(pastPrefix+prefix)); len(keys) {
	case 0:
		return nil, fmt.Errorf("no session's id begins with %.40q; `agent-guard status` lists the live ones", prefix)
	case 1:
		_, id, _ := strings.Cut(keys[0], "/")
		return d.Session(id), nil
	default:
		return nil, fmt.Errorf("%d sessions' ids begin with %.40q; give more of the id", len(keys), prefix)
	}
}
