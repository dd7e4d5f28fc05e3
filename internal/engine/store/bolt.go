package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/sys/home"
)

// FileName is the name of the store in its folder.
const FileName = "state.db"

// LockTimeout is far above any transaction, and below the time after which a shim gives the guard up.
const LockTimeout = 2 * time.Second

// Bolt is the store of one machine: a bbolt file that is opened for each transaction and never synced.
type Bolt struct {
	path string
	lock *filelock.Lock
	// damaged is told when the file has been set aside.
	damaged func(error)
}

// NewBolt returns the store in a folder. It touches no file before its first update.
func NewBolt(dir string, damaged func(error)) *Bolt {
	lock := filelock.New(filepath.Join(dir, "state.lock"), LockTimeout)
	return &Bolt{path: filepath.Join(dir, FileName), lock: lock, damaged: damaged}
}

var bucket = []byte("state")

// Update implements Store.
func (b *Bolt) Update(change func(Tx) error) error {
	unlock, err := b.lock.Acquire()
	if err != nil {
		return err
	}
	defer unlock()
	err = b.transact(change)
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	aside := b.path + ".damaged"
	if err := errors.Join(os.RemoveAll(aside), os.Rename(b.path, aside)); err != nil {
		return fmt.Errorf("set the damaged state aside: %w", err)
	}
	b.damaged(fmt.Errorf("%w; it was moved to %s, and the counts began afresh", err, aside))
	return b.transact(change)
}

func (b *Bolt) transact(change func(Tx) error) (err error) {
	// bbolt trusts its pages: a bad one makes it panic, or read beyond its mapping.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", ErrDamaged, cause)
		}
	}()
	options := &bolt.Options{NoSync: true, NoGrowSync: true, NoStatistics: true, Timeout: time.Second}
	db, err := bolt.Open(b.path, home.FileMode, options)
	if err != nil {
		return openError(err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	raw, err := db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = raw.Rollback() }()
	tx := &boltTx{}
	tx.bucket, err = raw.CreateBucketIfNotExists(bucket)
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	if err := change(tx); err != nil {
		return err
	}
	if tx.err != nil || !tx.changed {
		return tx.err
	}
	return raw.Commit()
}

// openError tells a file that is no database from a system that cannot open one.
func openError(err error) error {
	var errno syscall.Errno
	if errors.As(err, &errno) && errno != syscall.EISDIR || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w (%w)", ErrDamaged, err)
}

type boltTx struct {
	bucket  *bolt.Bucket
	changed bool
	err     error
}

func (t *boltTx) Get(key string) []byte { return t.bucket.Get([]byte(key)) }

func (t *boltTx) Put(key string, value []byte) {
	if !bytes.Equal(t.Get(key), value) {
		t.wrote(t.bucket.Put([]byte(key), value))
	}
}

func (t *boltTx) Delete(key string) {
	if t.Get(key) != nil {
		t.wrote(t.bucket.Delete([]byte(key)))
	}
}

func (t *boltTx) wrote(err error) {
	t.changed = true
	t.err = cmp.Or(t.err, err)
}

func (t *boltTx) Keys(prefix string) []string {
	var keys []string
	cursor := t.bucket.Cursor()
	start := []byte(prefix)
	for key, _ := cursor.Seek(start); key != nil && bytes.HasPrefix(key, start); key, _ = cursor.Next() {
		keys = append(keys, string(key))
	}
	return keys
}
