package job

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
)

const (
	// sharedLife outlasts the longest cap.
	sharedLife = 367 * 24 * time.Hour
	// sharedMemory is how long a run that no cap here counts is kept, in case another machine's does.
	sharedMemory = 32 * 24 * time.Hour
)

// sharedRun is a run as other machines see it, on the server's clock.
type sharedRun struct {
	Version int       `json:"v"`
	Started time.Time `json:"started"`
	// Until is its time-out while it runs, and absent once it has ended.
	Until time.Time `json:"until,omitzero"`
}

func (l *Live) shared() *store.Valkey { return l.w.Shared("job:"+key(l.Spec.Name), sharedLife) }

func putRun(tx store.Tx, id string, run sharedRun) {
	run.Version = 1
	data, _ := json.Marshal(run)
	tx.Put(id, data)
}

// admitEverywhere is admit over the runs of every machine that has a job of this name. It claims the run there.
func (l *Live) admitEverywhere(own []*Run, reviewed, now time.Time) (halt *Halt) {
	s, remote := &l.Spec, l.shared()
	if remote == nil {
		return admit(s, own, reviewed, now)
	}
	defer remote.Close()
	err := remote.Update(func(tx store.Tx) error {
		now, skew := remote.Clock, time.Until(remote.Clock)
		matters := func(started time.Time) bool {
			return now.Sub(started) < sharedMemory || slices.ContainsFunc(s.caps(now), func(c Cap) bool { return c.counts(started, now, s.Zone) })
		}
		runs, known := make([]*Run, 0, len(own)), map[string]bool{}
		for _, r := range own {
			shifted := *r
			shifted.Started, shifted.Ended = r.Started.Add(skew), r.Ended.Add(skew)
			runs, known[r.ID] = append(runs, &shifted), true
			// The server may have lost the run, or missed its end.
			var there sharedRun
			if err := json.Unmarshal(tx.Get(r.ID), &there); matters(shifted.Started) && (err != nil || !there.Until.IsZero() && r.Outcome != Running) {
				putRun(tx, r.ID, sharedRun{Started: shifted.Started})
			}
		}
		for _, id := range tx.Keys("") {
			// A run that cannot be read counts as one of now.
			there := sharedRun{Started: now}
			_ = json.Unmarshal(tx.Get(id), &there)
			if !matters(there.Started) {
				tx.Delete(id)
			} else if !known[id] {
				runs = append(runs, &Run{ID: id, Started: there.Started, wrapper: &guard.Process{}, Outcome: map[bool]string{true: Running}[now.Before(there.Until)]})
			}
		}
		slices.SortStableFunc(runs, func(a, b *Run) int { return a.Started.Compare(b.Started) })
		if halt = admit(s, runs, reviewed.Add(skew), now); halt == nil {
			putRun(tx, l.ID, sharedRun{Started: now, Until: now.Add(s.Timeout)})
		}
		return nil
	})
	if err != nil {
		return &Halt{Rule: "store", Reason: "job " + s.Name + " shares its cap, and the shared store is out of reach: " + strings.TrimSuffix(err.Error(), ".")}
	}
	return halt
}

// endEverywhere lets other machines start the job again.
func (l *Live) endEverywhere() {
	remote := l.shared()
	if remote == nil {
		return
	}
	defer remote.Close()
	err := remote.Update(func(tx store.Tx) error {
		var there sharedRun
		if json.Unmarshal(tx.Get(l.ID), &there) == nil {
			putRun(tx, l.ID, sharedRun{Started: there.Started})
		}
		return nil
	})
	if err != nil {
		l.w.Warn("other machines take this run to be open until its time-out, as the shared store is out of reach: %v", err)
	}
}
