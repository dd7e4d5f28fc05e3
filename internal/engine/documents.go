package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// The store's keys. Ended sessions are apart from live ones, so that `status` need not read a month of them.
const (
	poolKey    = "pool"
	sweptKey   = "swept"
	livePrefix = "live/"
	pastPrefix = "past/"
	// processPrefix maps a harness process to its latest session.
	processPrefix = "process/"
	// calledPrefix maps a harness to the last call of its sessions that have ended.
	calledPrefix = "called/"
)

// A value is a version byte, the CRC-32 of what follows, and CBOR.
const (
	formatVersion = 1
	headerSize    = 5
)

var errNewerFormat = errors.New("the state has a newer format than this agent-guard knows; upgrade it, and restart the session")

var encoder = sync.OnceValue(func() cbor.EncMode {
	// Sorted maps encode an unchanged document to the same bytes, which the store then need not write.
	mode, _ := cbor.EncOptions{Time: cbor.TimeUnixMicro, Sort: cbor.SortBytewiseLexical}.EncMode()
	return mode
})

// documents is the state within one transaction. The first error is kept, and ends the transaction.
type documents struct {
	tx       store.Tx
	pool     *guard.Pool
	sessions map[string]*guard.Session
	err      error
}

func (d *documents) get(key string, into any) (found bool) {
	value := d.tx.Get(key)
	switch {
	case value == nil:
	case len(value) <= headerSize || crc32.ChecksumIEEE(value[headerSize:]) != binary.BigEndian.Uint32(value[1:]):
		d.err = cmp.Or(d.err, fmt.Errorf("%w (a checksum is wrong)", store.ErrDamaged))
	case value[0] != formatVersion:
		d.err = cmp.Or(d.err, errNewerFormat)
	default:
		if err := cbor.Unmarshal(value[headerSize:], into); err != nil {
			d.err = cmp.Or(d.err, fmt.Errorf("%w (%w)", store.ErrDamaged, err))
		}
		return d.err == nil
	}
	return false
}

func (d *documents) put(key string, document any) {
	body, err := encoder().Marshal(document)
	d.err = cmp.Or(d.err, err)
	value := append(make([]byte, 0, headerSize+len(body)), formatVersion)
	d.tx.Put(key, append(binary.BigEndian.AppendUint32(value, crc32.ChecksumIEEE(body)), body...))
}

// Pool returns the pool, which save then writes.
func (d *documents) Pool() *guard.Pool {
	if d.pool == nil {
		d.pool = &guard.Pool{}
		d.get(poolKey, d.pool)
	}
	return d.pool
}

// Session returns a session, which save then writes, or nil.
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

// Alive implements guard.Machine.
func (d *documents) Alive(p guard.Process) bool { return proc.Alive(p) }

// ids lists what follows the prefix in the keys that have it.
func (d *documents) ids(prefix string) []string {
	ids := d.tx.Keys(prefix)
	for i, key := range ids {
		ids[i] = strings.TrimPrefix(key, prefix)
	}
	return ids
}

// state loads all that an event's decision needs.
func (d *documents) state(caller Caller, event *guard.Event, now time.Time) guard.State {
	state := guard.State{Session: d.Session(event.Session), Pool: d.Pool()}
	if state.Session == nil {
		state.Session = &guard.Session{}
		d.sessions[event.Session] = state.Session
	}
	if event.Previous != "" {
		state.Previous = d.Session(event.Previous)
	}
	root := state.Session.Lineage.Root
	if state.Session.Opens(event) {
		d.put(processPrefix+Mark(caller.Process), event.Session)
		state.Parent, root = d.enclosing(caller.Process, caller.Mark, now), ""
		if state.Parent != nil {
			root = cmp.Or(state.Parent.Lineage.Root, state.Parent.ID)
		}
	}
	if run := event.Source.Run; run != "" {
		// A run's budget is kept in a session that has no events of its own.
		if root = "run-" + run; d.Session(root) == nil {
			d.sessions[root] = &guard.Session{ID: root, Ended: true, Seen: now}
		}
	}
	if root != "" {
		state.Root = d.Session(root)
	}
	return state
}

func (d *documents) save() error {
	if d.pool != nil {
		d.put(poolKey, d.pool)
	}
	for id, session := range d.sessions {
		at, from := livePrefix, pastPrefix
		if session.Ended {
			at, from = from, at
			if session.Seen.After(d.lastCalled(session.Harness)) {
				d.put(calledPrefix+session.Harness, session.Seen)
			}
		}
		if d.tx.Get(at+id) == nil {
			d.tx.Delete(from + id)
		}
		d.put(at+id, session)
	}
	return d.err
}

func (d *documents) lastCalled(harness string) (at time.Time) {
	d.get(calledPrefix+harness, &at)
	return at
}
