// Package engine gives the pure core its world. For each transaction it loads the state, has the core decide,
// saves the state and writes the journal. It also knows which processes live, and wakes what waits.
package engine

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine/journal"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/sys/proc"
)

// Engine decides events against the state in one folder. It is not for concurrent use; processes are.
type Engine struct {
	Config *config.Config
	Now    func() time.Time
	// Liveness tells whether a process still runs.
	Liveness func(guard.Process) guard.Liveness
	// Run is the job's run that FollowRun found.
	Run *Run
	// SyncLater starts a Sync that the caller does not wait for. Without it there is none.
	SyncLater func()
	// Alert, if set, passes on word of an event in a session. It is called without the lock, and must not wait.
	Alert func(session string, alert guard.Alert)
	// NameIn puts into a question the names of what it mentions. Without it they go by ids and numbers.
	NameIn func(*guard.Question)

	dir     string
	store   store.Store
	runPath string
	notices []string
	// hasher is nil until loadKey has succeeded.
	hasher *fingerprint.Hasher
	lookUp lookUpHasher

	remote    *store.Valkey
	shareLock *filelock.Lock
	// peers is the other machines as of the last exchange.
	peers []guard.Peer
}

// Caller is the harness process on whose behalf events are decided.
type Caller struct {
	Harness string
	// Folder is the harness's configuration folder, which stands for its account.
	Folder    string
	Process   guard.Process
	HasAPIKey bool
	Lacks     guard.Lacks
	// ParentKey is the key of the guarded process from inside which this one was started, if it inherited one.
	ParentKey string
	// Run is the file of the frozen run that the process inherited, if any.
	Run string
	// Denials matters only in a run.
	Denials Denials
}

// New returns the engine of a state folder. It touches no file before it is used.
func New(dir string, settings *config.Config) *Engine {
	e := &Engine{Config: settings, Now: time.Now, Liveness: proc.Liveness, dir: dir}
	e.store = store.NewBolt(dir, func(err error) { e.NoteTrouble("damaged-state", err.Error()) })
	e.shareLock = filelock.New(filepath.Join(dir, "share.lock"), store.LockTimeout)
	return e
}

// Journal is the journal that the engine writes.
func (e *Engine) Journal() journal.Journal {
	return journal.Journal{Dir: filepath.Join(e.dir, "journal")}
}

// change is the work of one transaction on the local store. It may run more than once.
type change = func(docs *documents, now time.Time) error

// update runs a change, and saves all that it loaded.
func (e *Engine) update(apply change) error {
	var dropped []error
	err := e.store.Update(func(tx store.Tx) error {
		docs := e.newDocuments(tx)
		if e.Config.Store == "" {
			docs.Pool().StandAlone()
		}
		err := apply(docs, e.Now().Round(time.Microsecond))
		dropped = docs.dropped
		if docs.err != nil || err != nil {
			return cmp.Or(docs.err, err)
		}
		return docs.save()
	})
	if len(dropped) > 0 {
		e.NoteTrouble("damaged-document", "a part of the state could not be read, and began afresh: "+dropped[0].Error())
	}
	return err
}

var errOnlyLooking = errors.New("only looking")

// view runs a function on the documents, and saves nothing.
func (e *Engine) view(look func(docs *documents, now time.Time)) error {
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
