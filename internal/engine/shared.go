package engine

import (
	"cmp"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
)

const (
	// answerTimeout is how long an event waits for the shared store before this machine decides alone.
	answerTimeout = 200 * time.Millisecond
	// BackgroundTimeout is the same where no session is waiting.
	BackgroundTimeout = 5 * time.Second
	// syncInterval is how often a machine at work exchanges its share in the background.
	syncInterval = 2 * time.Second
	// republish is how often a share that has not changed is written again, as a sign of life.
	republish = 5 * time.Second
	// machineMemory covers the longest span over which anything is counted.
	machineMemory = 7 * 24 * time.Hour

	machinePrefix = "machine/"
)

// published is a machine's entry in the shared store, on the server's clock.
type published struct {
	guard.Peer
	// Sum tells whether the share has changed, which its bytes cannot: they vary with the skew.
	Sum uint32 `json:"sum"`
}

// Shared returns a hash of the shared store that lasts that long, or nil if none is configured.
func (e *Engine) Shared(name string, life time.Duration) *store.Valkey {
	if e.Config.Store == "" {
		return nil
	}
	return &store.Valkey{Address: string(e.Config.Store), Key: "agent-guard:" + e.Config.StoreName + ":" + name, Life: life, Timeout: BackgroundTimeout}
}

func (e *Engine) sharedPool(timeout time.Duration) *store.Valkey {
	if wanted := e.Shared("pool", machineMemory); e.remote == nil || e.remote.Address != wanted.Address || e.remote.Key != wanted.Key {
		e.remote = wanted
	}
	e.remote.Timeout = timeout
	return e.remote
}

// sharesAtOnce reports whether an event takes or frees what other machines count. No step of a loop does.
func sharesAtOnce(event *guard.Event) bool {
	return slices.Contains([]guard.Kind{guard.AgentGate, guard.PromptGate, guard.TurnEnd, guard.SessionEnd}, event.Kind)
}

// updateShared is update, with the other machines' shares fresh and this one's published before it is kept.
// No transaction spans the two stores: the change is tried, its outcome is written to the server if nobody
// else has written meanwhile, and only then is it made here. The local store is never held during a wait.
// It returns the shared store's fault apart from any other.
func (e *Engine) updateShared(timeout time.Duration, evenIfAlone bool, apply change) (fault, err error) {
	alone := func() (alone bool) {
		_ = e.view(func(docs *documents, _ time.Time) { alone = docs.Pool().Alone != "" })
		return alone && !evenIfAlone
	}
	remote := e.sharedPool(timeout)
	var peers []guard.Peer
	if fault = remote.Connect(); fault == nil {
		// One process of a machine publishes at a time, so that an older share never overwrites a newer one.
		unlock, err := e.shareLock.Acquire()
		if err != nil {
			return nil, err
		}
		defer unlock()
		if alone() {
			return nil, e.update(apply)
		}
		remote.Timeout = min(timeout, time.Second)
		fault = remote.Update(func(tx store.Tx) error {
			peers, err = e.publish(newDocuments(tx), remote.Clock.Sub(e.Now()), apply)
			return err
		})
		if fault != nil && errors.Is(fault, err) && !errors.Is(err, errNewerFormat) {
			return nil, err
		}
	}
	return fault, e.update(func(docs *documents, now time.Time) error {
		if docs.Pool().SyncedAt = now; fault != nil {
			docs.Pool().Part(fault.Error())
		} else {
			docs.Pool().Gather(&e.Config.Policy, peers, now)
			docs.Pool().PublishedAs = e.machineID()
		}
		return apply(docs, now)
	})
}

// publish reads the other machines from the shared store, and writes this one as the change would leave it.
func (e *Engine) publish(shared *documents, skew time.Duration, apply change) (peers []guard.Peer, err error) {
	self := e.machineID()
	// What was published under an earlier id is in this machine's share still.
	_ = e.view(func(docs *documents, _ time.Time) {
		if earlier := docs.Pool().PublishedAs; earlier != self {
			shared.tx.Delete(machinePrefix + earlier)
		}
	})
	var before published
	for _, id := range shared.ids(machinePrefix) {
		var entry published
		shared.get(machinePrefix+id, &entry)
		if entry.Shift(-skew); id == self {
			before = entry
		} else if e.Now().Sub(entry.Seen) > machineMemory {
			shared.tx.Delete(machinePrefix + id)
		} else {
			peers = append(peers, entry.Peer)
		}
	}
	var own published
	var applyErr error
	err = e.view(func(docs *documents, now time.Time) {
		docs.Pool().Gather(&e.Config.Policy, peers, now)
		docs.Pool().Reap(&e.Config.Policy, docs, now)
		applyErr = apply(docs, now)
		own.Peer = docs.Pool().Peer(e.machineName(), now)
	})
	body, _ := encoder().Marshal([]any{own.Name, own.Stop, own.Share})
	if own.Sum = crc32.ChecksumIEEE(body); own.Sum != before.Sum || own.Seen.Sub(before.Seen).Abs() > min(republish, e.Config.PeerTTL/4) {
		own.Shift(skew)
		shared.put(machinePrefix+self, own)
	}
	e.peers = slices.SortedFunc(slices.Values(peers), func(a, b guard.Peer) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Seen.Compare(b.Seen)) })
	return peers, cmp.Or(shared.err, err, applyErr)
}

// machineID differs between copies of one home, such as runners made from an image.
func (e *Engine) machineID() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return e.hasher.Name(host + string(boot) + e.dir)
}

func (e *Engine) machineName() string {
	name, _ := os.Hostname()
	return cmp.Or(e.Config.MachineName, name)
}

// Sync exchanges shares with the other machines, and is how a machine that was cut off rejoins. It returns
// the shared store's fault, if any.
func (e *Engine) Sync(timeout time.Duration) error {
	if e.peers = nil; e.Config.Store == "" {
		return nil
	} else if err := e.loadKey(); err != nil {
		return err
	}
	fault, err := e.updateShared(timeout, true, func(docs *documents, now time.Time) error {
		docs.Pool().Reap(&e.Config.Policy, docs, now)
		return nil
	})
	return cmp.Or(fault, err)
}

// claimSync notes that a background exchange is to be started now.
func (e *Engine) claimSync(pool *guard.Pool, now time.Time) bool {
	if e.Config.Store == "" || now.Sub(pool.SyncedAt).Abs() < syncInterval {
		return false
	}
	pool.SyncedAt = now
	return true
}
