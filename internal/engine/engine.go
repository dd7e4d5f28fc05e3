// Package engine gives the pure core its world: it loads the state, decides, saves and journals.
package engine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine/journal"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/sys/home"
)

// Engine decides events against the state in one folder. It is not for concurrent use; processes are.
type Engine struct {
	Config *config.Config
	Now    func() time.Time
	// Run is the job's run that FollowRun found.
	Run *Run

	// SyncLater starts a Sync that the caller does not wait for. Without it there is none.
	SyncLater func()

	remote  *store.Valkey
	peers   []guard.Peer
	runPath string
	dir     string
	store   store.Store
	key     []byte
}

// Caller is the harness process on whose behalf events are decided.
type Caller struct {
	Harness string
	// Folder is the harness's configuration folder, which stands for its account.
	Folder    string
	Process   guard.Process
	HasAPIKey bool
	Lacks     guard.Lacks
	// Mark is the mark that the process inherited, if any.
	Mark string
	// Run is the file of the frozen run that the process inherited, if any.
	Run string
}

// New returns the engine of a state folder. It touches no file before it is used.
func New(dir string, settings *config.Config) *Engine {
	e := &Engine{Config: settings, Now: time.Now, dir: dir}
	e.store = store.NewBolt(dir, func(err error) { e.NoteTrouble("damaged-state", err.Error()) })
	return e
}

// Journal is the journal that the engine writes.
func (e *Engine) Journal() journal.Journal {
	return journal.Journal{Dir: filepath.Join(e.dir, "journal")}
}

// MemoDir is where the adapters of command hooks keep their place in each session.
func (e *Engine) MemoDir() string { return filepath.Join(e.dir, "memos") }

// Handle decides events in one transaction, and returns the last one's verdict. After an error the adapter
// must let them through, and say that it is unguarded.
func (e *Engine) Handle(caller Caller, events ...*guard.Event) (guard.Verdict, error) {
	allow, policy := guard.Verdict{Action: guard.Allow}, &e.Config.Policy
	if policy.Mode == guard.Off {
		return allow, nil
	}
	if err := e.loadKey(); err != nil {
		return allow, err
	}
	mac := fingerprint.New(e.key)
	source := guard.Source{Harness: caller.Harness, Process: caller.Process, HasAPIKey: caller.HasAPIKey, Lacks: caller.Lacks}
	source.Account = mac.Name(caller.Harness + " " + caller.Folder)
	if policy.WriteScope = nil; e.Run != nil {
		policy.WriteScope, source.Run = &e.Run.WriteScope, e.Run.ID
	}
	for _, event := range events {
		event.Source = source
		if effects := Prepare(event, e.Config.Prices, mac, e.Now()); e.Run != nil {
			event.Targets = targets(effects, event.Dir)
		}
	}

	var verdict guard.Verdict
	var trace []ledger.Row
	swept, syncDue := false, false
	apply := func(docs *documents, now time.Time) error {
		verdict, trace = allow, nil
		syncDue = e.syncDue(docs.Pool(), now)
		for _, event := range events {
			state := docs.state(caller, event, now)
			swept = event.Kind == guard.SessionStart && docs.sweep(policy, now) || swept
			if event.Kind == guard.AgentGate || event.Kind == guard.Tick {
				state.Pool.Reap(policy, docs, now)
			}
			next, err := decide(policy, state, event, now)
			if err != nil {
				return err
			}
			if e.Run != nil {
				trace = append(trace, e.Run.trace(event, next)...)
			}
			next.Records, next.Wake = append(verdict.Records, next.Records...), verdict.Wake || next.Wake
			next.Notices = append(verdict.Notices, next.Notices...)
			verdict = next
		}
		return nil
	}
	var err error
	if e.Config.Store != "" && slices.ContainsFunc(events, sharesAtOnce) {
		_, err = e.updateShared(answerTimeout, false, apply)
	} else {
		err = e.update(apply)
	}
	if err != nil {
		return allow, err
	}
	if syncDue && e.SyncLater != nil {
		e.SyncLater()
	}
	if swept {
		e.pruneMemos()
		e.noteJournalError(e.Journal().Prune(e.Now().AddDate(0, 0, -int(e.Config.JournalDays))))
	}
	e.record(verdict.Records...)
	if len(trace) > 0 {
		if err := ledger.Append(e.Run.Ledger, e.Now(), trace...); err != nil {
			e.NoteTrouble("ledger", "a job's ledger could not be written: "+err.Error())
		}
	}
	if verdict.Wake {
		e.ring()
	}
	return verdict, nil
}

// decide keeps a fault in a rule from being taken for damage to the store.
func decide(policy *guard.Policy, state guard.State, event *guard.Event, now time.Time) (verdict guard.Verdict, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in agent-guard, at the event %q: %v", event.Kind, cause)
		}
	}()
	verdict = guard.Decide(policy, state, event, now)
	verdict.Band = state.Band(policy, now)
	return verdict, nil
}

// update runs a change on the documents, and saves all that it loaded.
func (e *Engine) update(change change) error {
	return e.store.Update(func(tx store.Tx) error {
		docs := &documents{tx: tx, sessions: map[string]*guard.Session{}}
		if e.Config.Store == "" {
			docs.Pool().Part("")
		}
		if err := change(docs, e.Now().Round(time.Microsecond)); docs.err != nil || err != nil {
			return cmp.Or(docs.err, err)
		}
		return docs.save()
	})
}

var errOnlyLooking = errors.New("only looking")

// view runs a function on the documents, and saves nothing.
func (e *Engine) view(look func(*documents, time.Time)) error {
	err := e.update(func(docs *documents, now time.Time) error {
		look(docs, now)
		return errOnlyLooking
	})
	if errors.Is(err, errOnlyLooking) {
		return nil
	}
	return err
}

func (e *Engine) record(records ...guard.Record) {
	if e.Config.Journal {
		e.noteJournalError(e.Journal().Append(records))
	}
}

func (e *Engine) noteJournalError(err error) {
	if err != nil {
		e.NoteTrouble("journal", "the journal could not be written: "+err.Error())
	}
}

// loadKey reads the key of the fingerprints. Of several processes that make one at once, one wins.
func (e *Engine) loadKey() (err error) {
	if e.key != nil {
		return nil
	}
	path := filepath.Join(e.dir, "key")
	if e.key, err = os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(e.dir, home.DirMode); err != nil {
		return err
	}
	draft := path + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, []byte(rand.Text()), home.FileMode); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	e.key, err = os.ReadFile(path)
	return err
}
