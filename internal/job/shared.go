package job

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
)

const (
	// sharedLife is how long the shared store keeps a job's runs. It outlasts the longest cap.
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

// shared opens the job's part of the shared store. It is nil if machines share none.
func (l *Live) shared() *store.Valkey {
	if l.w.Shared("", 0) == nil {
		return nil // This spares asking git for the repository's origin.
	}
	return l.w.Shared("job:"+shortHash(l.sharedName()), sharedLife)
}

// sharedName is the same for the runs that are one job. Runs that name none have only their repository in common.
func (l *Live) sharedName() string {
	if l.Spec.Name != DefaultName {
		return l.Spec.Name
	}
	if l.Origin == "" {
		host, _ := os.Hostname()
		l.Origin = shortHash(cmp.Or(l.w.Origin(), host+" "+l.w.private))
	}
	return DefaultName + " " + l.Origin
}

func putRun(tx store.Tx, id string, run sharedRun) {
	run.Version = 1
	data, _ := json.Marshal(run)
	tx.Put(id, data)
}

// admitEverywhere is admit over the runs of every machine that has a job of this name. It claims the run there.
func (l *Live) admitEverywhere(own []*Run, reviewed, now time.Time) *Halt {
	s := &l.Spec
	remote := l.shared()
	if remote == nil {
		return admit(s, own, reviewed, now)
	}
	defer remote.Close()
	var halt *Halt
	err := remote.Update(func(tx store.Tx) error {
		// Machines' clocks differ, so every time is moved to the server's.
		now := remote.Clock
		skew := time.Until(now)
		runs := publishOwnRuns(tx, s, own, now, skew)
		runs = append(runs, otherMachinesRuns(tx, s, own, now)...)
		slices.SortStableFunc(runs, func(a, b *Run) int { return a.Started.Compare(b.Started) })
		halt = admit(s, runs, reviewed.Add(skew), now)
		if halt == nil {
			putRun(tx, l.ID, sharedRun{Started: now, Until: now.Add(s.Timeout)})
		}
		return nil
	})
	if err != nil {
		reason := "job " + s.Name + " shares its cap, and the shared store is out of reach: "
		return &Halt{Rule: "store", Reason: reason + strings.TrimSuffix(err.Error(), ".")}
	}
	return halt
}

// worthSharing reports whether a run that started then may still count against some machine's cap.
func worthSharing(s *Spec, started, now time.Time) bool {
	counts := func(c Cap) bool { return c.counts(started, now, s.Zone) }
	return now.Sub(started) < sharedMemory || slices.ContainsFunc(s.caps(now), counts)
}

// publishOwnRuns tells the server of this machine's runs that it has lost, or whose end it missed. It returns
// copies of all of them on the server's clock.
func publishOwnRuns(tx store.Tx, s *Spec, own []*Run, now time.Time, skew time.Duration) []*Run {
	runs := make([]*Run, 0, len(own))
	for _, r := range own {
		shifted := *r
		shifted.Started = r.Started.Add(skew)
		shifted.Ended = r.Ended.Add(skew)
		runs = append(runs, &shifted)

		var there sharedRun
		lost := json.Unmarshal(tx.Get(r.ID), &there) != nil
		missedEnd := !there.Until.IsZero() && r.Outcome != Running
		if (lost || missedEnd) && worthSharing(s, shifted.Started, now) {
			putRun(tx, r.ID, sharedRun{Started: shifted.Started})
		}
	}
	return runs
}

// otherMachinesRuns returns the server's runs that are not among own, and deletes those that no longer count.
func otherMachinesRuns(tx store.Tx, s *Spec, own []*Run, now time.Time) []*Run {
	isOwn := map[string]bool{}
	for _, r := range own {
		isOwn[r.ID] = true
	}
	var runs []*Run
	for _, id := range tx.Keys("") {
		// A run that cannot be read counts as one of now.
		there := sharedRun{Started: now}
		_ = json.Unmarshal(tx.Get(id), &there)
		if !worthSharing(s, there.Started, now) {
			tx.Delete(id)
			continue
		}
		if isOwn[id] {
			continue
		}
		// With a wrapper, a run that began a moment ago is waited for, like one on this machine.
		r := &Run{ID: id, Started: there.Started, wrapper: &guard.Process{}}
		if now.Before(there.Until) {
			r.Outcome = Running
		}
		runs = append(runs, r)
	}
	return runs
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
