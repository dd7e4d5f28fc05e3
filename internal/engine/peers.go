package engine

import (
	"cmp"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"agent-guard/internal/guard"
)

const (
	machinePrefix = "machine/"
	// republish is how often usage that has not changed is written again, as a sign of life.
	republish = 5 * time.Second
	// formerIDsKept is how many restarts of a machine another may miss.
	formerIDsKept = 8
)

// published is a machine's entry in the shared store, on the server's clock.
type published struct {
	guard.Peer
	// Former is the ids that the machine had before it was restarted. What it published under them is in this entry.
	Former []string `json:"former,omitempty"`
	// Sum tells whether the usage has changed, which its bytes cannot: they vary with the clocks' skew.
	Sum uint32 `json:"sum"`
}

// knownPeers is what this machine last heard of each other one, so that a store which goes or is emptied loses nothing.
type knownPeers struct {
	Pool  string                `json:"pool"`
	Peers map[string]guard.Peer `json:"peers,omitempty"`
	// Former is this machine's own earlier ids.
	Former []string `json:"former,omitempty"`
}

// publish reads the other machines from the shared store, and writes this one as the change would leave it.
func (x *exchange) publish(shared *documents, skew time.Duration) error {
	e := x.engine
	before := x.read(shared, skew)
	if shared.err != nil {
		return shared.err
	}
	var own published
	var applyErr error
	viewErr := e.view(func(docs *documents, now time.Time) {
		// A copy of this home that is still at work publishes its id again.
		if earlier := docs.Pool().PublishedAs; earlier != x.self {
			shared.tx.Delete(machinePrefix + earlier)
			delete(x.heard, earlier)
		}
		own.Former = x.gather(docs, now).Former
		docs.Pool().Reap(&e.Config.Policy, docs, now)
		applyErr = x.apply(docs, now)
		own.Peer = docs.Pool().Peer(e.machineName(), now)
	})
	x.localErr = cmp.Or(viewErr, applyErr)
	if x.localErr != nil {
		return errChangeFailed
	}
	body, _ := encoder().Marshal([]any{own.Name, own.Stop, own.MachineUsage})
	own.Sum = crc32.ChecksumIEEE(body)
	if own.Sum != before.Sum || own.Seen.Sub(before.Seen).Abs() > min(republish, e.Config.PeerTTL/4) {
		own.Shift(skew)
		shared.put(machinePrefix+x.self, own)
	}
	return shared.err
}

// errChangeFailed stands in for localErr, which the shared store must not take for damage of its own.
var errChangeFailed = errors.New("the local change failed")

// read fills heard, removes the machines that have long been silent, and returns this one's entry.
func (x *exchange) read(shared *documents, skew time.Duration) (own published) {
	x.heard = map[string]published{}
	for _, id := range shared.ids(machinePrefix) {
		var entry published
		shared.get(machinePrefix+id, &entry)
		entry.Shift(-skew)
		switch {
		case id == x.self:
			own = entry
		case x.engine.Now().Sub(entry.Seen) > machineMemory:
			shared.tx.Delete(machinePrefix + id)
		default:
			x.heard[id] = entry
		}
	}
	return own
}

// gather gives the pool the other machines: those just heard, and those heard earlier that the store no longer has.
func (x *exchange) gather(docs *documents, now time.Time) knownPeers {
	var before knownPeers
	docs.get(peersKey, &before)
	known := knownPeers{Pool: x.pool, Peers: map[string]guard.Peer{}, Former: before.Former}
	if earlier := docs.Pool().PublishedAs; earlier != "" && earlier != x.self && !slices.Contains(known.Former, earlier) {
		forgotten := max(0, len(known.Former)-formerIDsKept+1)
		known.Former = append(known.Former[forgotten:], earlier)
	}
	for id, peer := range before.Peers {
		if before.Pool == x.pool && now.Sub(peer.Seen).Abs() < machineMemory && !x.superseded(id) {
			known.Peers[id] = peer.OutOfTouch()
		}
	}
	for id, entry := range x.heard {
		known.Peers[id] = entry.Peer
	}
	peers := slices.SortedFunc(maps.Values(known.Peers), func(a, b guard.Peer) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Seen.Compare(b.Seen))
	})
	docs.Pool().Gather(&x.engine.Config.Policy, peers, now)
	x.engine.peers = peers
	return known
}

// superseded reports whether a machine now publishes under another id.
func (x *exchange) superseded(id string) bool {
	for _, entry := range x.heard {
		if slices.Contains(entry.Former, id) {
			return true
		}
	}
	return false
}
