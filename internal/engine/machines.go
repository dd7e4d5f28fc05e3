package engine

import (
	"cmp"
	"os"
	"slices"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
)

// In an exchange, this machine publishes its own usage in the shared store, and reads the others'.

const (
	// answerTimeout is how much longer than usual an event waits for the shared store, before this machine decides alone.
	answerTimeout = 200 * time.Millisecond
	// BackgroundTimeout is the same where no session is waiting.
	BackgroundTimeout = 5 * time.Second
	// syncInterval is how often a machine at work has an exchange in the background.
	syncInterval = 2 * time.Second
	// machineMemory covers the longest span over which anything is counted.
	machineMemory = 7 * 24 * time.Hour
)

// Shared returns a hash of the shared store that lasts that long, or nil if none is configured.
func (e *Engine) Shared(name string, life time.Duration) *store.Valkey {
	if e.Config.Store == "" {
		return nil
	}
	key := "agent-guard:" + e.Config.StoreName + ":" + name
	return &store.Valkey{Address: string(e.Config.Store), Key: key, Life: life, Timeout: BackgroundTimeout}
}

// Latency is what this machine's last exchange has shown of the shared store.
func (e *Engine) Latency() store.Latency {
	latency := store.Slowest
	_ = e.view(func(docs *documents, _ time.Time) { docs.get(latencyKey, &latency) })
	return latency
}

// sharedPool keeps its connection for as long as the settings name the same pool.
func (e *Engine) sharedPool(timeout time.Duration) *store.Valkey {
	wanted := e.Shared("pool", machineMemory)
	if e.remote == nil || e.remote.Address != wanted.Address || e.remote.Key != wanted.Key {
		e.remote = wanted
	}
	e.remote.Timeout = timeout
	e.remote.Latency = e.Latency()
	return e.remote
}

// sharedKinds is the events that take or free what other machines count. No step of a loop does.
var sharedKinds = []guard.Kind{guard.AgentGate, guard.PromptGate, guard.TurnEnd, guard.SessionEnd}

// needsExchange reports whether a verdict may stand only once the other machines have been asked.
func (t *Tx) needsExchange(event *guard.Event, verdict guard.Verdict) bool {
	// A gate that holds its event takes nothing. So all the polls of a queue share one exchange in each interval.
	holds := verdict.Action == guard.Wait || verdict.Action == guard.Ask
	return slices.Contains(t.exchangeAt, event.Kind) && (!holds || t.syncDue)
}

// exchange is one round with the shared store, on behalf of one change to the local store.
type exchange struct {
	engine *Engine
	apply  change
	// self is this machine's id, and pool tells one shared pool from another.
	self, pool string
	// heard is the other machines that the shared store has, by id and on this machine's clock.
	heard map[string]published
	// localErr is the change's own error, as against a fault of the shared store.
	localErr error
}

// updateShared is update, with the other machines' usage fresh and this one's published before it is kept.
// No transaction spans the two stores: the change is tried, its outcome is written to the server if nobody
// else has written meanwhile, and only then is it made here. The local store is never held during a wait.
// It returns the shared store's fault apart from any other error.
func (e *Engine) updateShared(timeout time.Duration, reconnect bool, apply change) (fault, err error) {
	remote := e.sharedPool(timeout)
	x := &exchange{engine: e, apply: apply, self: e.machineID(), pool: e.hasher.Name(e.Config.StoreName)}
	fault = remote.Connect()
	if fault == nil {
		// One process of a machine publishes at a time, so that older usage never overwrites newer.
		unlock, err := e.shareLock.Acquire()
		if err != nil {
			return nil, err
		}
		defer unlock()
		// The process that had the lock may just have found the store away.
		if !reconnect && e.disconnected() {
			return nil, e.update(apply)
		}
		remote.Timeout = min(timeout, time.Second)
		fault = remote.Update(func(tx store.Tx) error {
			return x.publish(e.newDocuments(tx), remote.Clock.Sub(e.Now()))
		})
	}
	if x.localErr != nil || IsFrozen(fault) {
		return nil, cmp.Or(x.localErr, fault)
	}
	return fault, e.update(func(docs *documents, now time.Time) error { return x.keep(docs, now, fault) })
}

func (e *Engine) disconnected() (is bool) {
	_ = e.view(func(docs *documents, _ time.Time) { is = docs.Pool().Disconnected != "" })
	return is
}

// keep makes the change in the local store, with what the exchange has brought or, after a fault, with what was known.
func (x *exchange) keep(docs *documents, now time.Time, fault error) error {
	pool := docs.Pool()
	pool.SyncedAt = now
	pool.Disconnected = ""
	if fault != nil {
		pool.Disconnected = fault.Error()
		x.heard = nil
	}
	known := x.gather(docs, now)
	if fault == nil {
		pool.PublishedAs = x.self
		docs.put(latencyKey, x.engine.remote.Latency)
	}
	docs.put(peersKey, known)
	return x.apply(docs, now)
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

// Sync has an exchange with the other machines, and is how a machine that was cut off rejoins. It returns the shared
// store's fault, if any.
func (e *Engine) Sync(timeout time.Duration) error {
	e.peers = nil
	if e.Config.Store == "" {
		return nil
	}
	if err := e.loadKey(); err != nil {
		return err
	}
	fault, err := e.updateShared(timeout, true, func(docs *documents, now time.Time) error {
		docs.Pool().Reap(&e.Config.Policy, docs, now)
		return nil
	})
	return cmp.Or(fault, err)
}

// claimSync reports whether a background exchange is due, and keeps other processes from starting one too.
func (e *Engine) claimSync(pool *guard.Pool, now time.Time) bool {
	if e.Config.Store == "" || now.Sub(pool.SyncedAt).Abs() < syncInterval {
		return false
	}
	pool.SyncedAt = now
	return true
}
