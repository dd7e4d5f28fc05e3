package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
)

// The store's keys. Ended sessions are apart from live ones, so that `status` need not read a month of them.
const (
	poolKey    = "pool"
	sweptKey   = "swept"
	peersKey   = "peers"
	latencyKey = "latency"
	livePrefix = "live/"
	pastPrefix = "past/"
	// processPrefix maps a harness process to its latest session.
	processPrefix = "process/"
	// calledPrefix maps a harness to the last call of its sessions that have ended.
	calledPrefix = "called/"

	sessionMemoPrefix = "memo/session/"
	processMemoPrefix = "memo/process/"
	// A cursor's key is its prefix, its session's id, the separator and its transcript's fingerprint.
	cursorPrefix    = "cursor/"
	cursorSeparator = "\x00"
)

// documents is the state within one transaction. What its methods load, save writes back.
type documents struct {
	tx       store.Tx
	pool     *guard.Pool
	sessions map[string]*guard.Session
	memos    map[string]memoValues
	// liveness spares a second look at a process, of which one can own many leases.
	liveness map[guard.Process]guard.Liveness
	look     func(guard.Process) guard.Liveness

	// err is the first error, which ends the transaction. dropped is the values that could not be decoded.
	err     error
	dropped []error
}

func (e *Engine) newDocuments(tx store.Tx) *documents {
	return &documents{
		tx:       tx,
		sessions: map[string]*guard.Session{},
		memos:    map[string]memoValues{},
		liveness: map[guard.Process]guard.Liveness{},
		look:     e.Liveness,
	}
}

// catchDamage is deferred around each use of the store, which panics on a bad page. Our callers' own recovery would
// take that for a fault in a rule or an adapter, and the file would never be set aside.
func (d *documents) catchDamage() {
	if cause := recover(); cause != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("%w (%v)", store.ErrDamaged, cause))
	}
}

func (d *documents) get(key string, into any) (found bool) {
	defer d.catchDamage()
	value := d.tx.Get(key)
	if value == nil {
		return false
	}
	err := decode(value, into)
	if errors.Is(err, errUndecodable) {
		d.dropped = append(d.dropped, err)
		d.tx.Delete(key)
	} else {
		d.err = cmp.Or(d.err, err)
	}
	return err == nil
}

func (d *documents) put(key string, document any) {
	value, err := encode(document)
	d.err = cmp.Or(d.err, err)
	defer d.catchDamage()
	d.tx.Put(key, value)
}

// ids lists what follows the prefix in the keys that have it.
func (d *documents) ids(prefix string) []string {
	defer d.catchDamage()
	ids := d.tx.Keys(prefix)
	for i, key := range ids {
		ids[i] = strings.TrimPrefix(key, prefix)
	}
	return ids
}

// Pool returns the pool.
func (d *documents) Pool() *guard.Pool {
	if d.pool == nil {
		d.pool = &guard.Pool{}
		d.get(poolKey, d.pool)
	}
	return d.pool
}

// Session implements guard.Machine.
func (d *documents) Session(id string) *guard.Session {
	if d.sessions[id] == nil {
		session := &guard.Session{}
		if !d.get(livePrefix+id, session) && !d.get(pastPrefix+id, session) {
			return nil
		}
		d.sessions[id] = session
	}
	return d.sessions[id]
}

func (d *documents) memo(key string) memoValues {
	if d.memos[key] == nil {
		var stored memoValues
		if d.get(key, &stored) && stored != nil {
			d.memos[key] = stored
		} else {
			d.memos[key] = memoValues{}
		}
	}
	return d.memos[key]
}

func (d *documents) save() error {
	if d.pool != nil {
		d.put(poolKey, d.pool)
	}
	for key, values := range d.memos {
		if len(values) == 0 {
			d.tx.Delete(key)
		} else {
			d.put(key, values)
		}
	}
	for id, session := range d.sessions {
		if session.Ended {
			d.saveEnded(id, session)
		} else {
			d.move(pastPrefix+id, livePrefix+id, session)
		}
	}
	return d.err
}

func (d *documents) saveEnded(id string, session *guard.Session) {
	d.move(livePrefix+id, pastPrefix+id, session)
	d.tx.Delete(sessionMemoPrefix + id)
	if session.Seen.After(d.lastCalled(session.Harness)) {
		d.put(calledPrefix+session.Harness, session.Seen)
	}
}

// move looks for the old key only when it must, since that lies on another page of the store.
func (d *documents) move(from, to string, document any) {
	if d.tx.Get(to) == nil {
		d.tx.Delete(from)
	}
	d.put(to, document)
}

func (d *documents) lastCalled(harness string) (at time.Time) {
	d.get(calledPrefix+harness, &at)
	return at
}
