package store

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func update(t *testing.T, s Store, change func(Tx)) {
	t.Helper()
	if err := s.Update(func(tx Tx) error { change(tx); return nil }); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, s Store, key string) (value string) {
	t.Helper()
	update(t, s, func(tx Tx) { value = string(tx.Get(key)) })
	return value
}

// conform is the suite that every back end passes. Each call of fresh gives a way to open one new, empty store.
func conform(t *testing.T, fresh func(*testing.T) (open func() Store)) {
	t.Run("writes are seen inside and after the transaction", func(t *testing.T) {
		open := fresh(t)
		update(t, open(), func(tx Tx) {
			for _, key := range []string{"b/2", "a", "b/1", "b/gone", "c"} {
				tx.Put(key, []byte("value of "+key))
			}
			tx.Delete("b/gone")
			if string(tx.Get("a")) != "value of a" || tx.Get("b/gone") != nil {
				t.Error("a transaction does not see its own writes")
			}
		})
		update(t, open(), func(tx Tx) {
			if keys := tx.Keys("b/"); !slices.Equal(keys, []string{"b/1", "b/2"}) {
				t.Errorf("keys: %q", keys)
			}
		})
	})
	t.Run("an error keeps nothing", func(t *testing.T) {
		s, failure := fresh(t)(), errors.New("no")
		err := s.Update(func(tx Tx) error { tx.Put("a", []byte("1")); return failure })
		if !errors.Is(err, failure) || read(t, s, "a") != "" {
			t.Errorf("error %v, value %q", err, read(t, s, "a"))
		}
	})
	t.Run("racing updates of two keys are atomic", func(t *testing.T) {
		open := fresh(t)
		var writers sync.WaitGroup
		for range 16 {
			writers.Go(func() {
				s := open()
				for range 25 {
					update(t, s, func(tx Tx) {
						for _, key := range []string{"a", "b"} {
							n, _ := strconv.Atoi(string(tx.Get(key)))
							tx.Put(key, []byte(strconv.Itoa(n+1)))
						}
					})
				}
			})
		}
		writers.Wait()
		if a, b := read(t, open(), "a"), read(t, open(), "b"); a != "400" || b != "400" {
			t.Errorf("counted %s and %s", a, b)
		}
	})
	t.Run("damage starts afresh", func(t *testing.T) {
		s := fresh(t)()
		update(t, s, func(tx Tx) { tx.Put("a", []byte("bad")) })
		err := s.Update(func(tx Tx) error {
			if tx.Get("a") != nil {
				return ErrDamaged
			}
			tx.Put("a", []byte("good"))
			return nil
		})
		if err != nil || read(t, s, "a") != "good" {
			t.Errorf("error %v, value %q", err, read(t, s, "a"))
		}
	})
}

func TestBoltConforms(t *testing.T) {
	conform(t, func(t *testing.T) func() Store {
		dir := filepath.Join(t.TempDir(), "new", "folder")
		return func() Store { return NewBolt(dir, func(error) {}) }
	})
}

func TestBoltSurvivesAnyDamageToItsFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	setAside := 0
	for round := range 60 {
		s := NewBolt(t.TempDir(), func(error) { setAside++ })
		for i := range 5 {
			update(t, s, func(tx Tx) { tx.Put(strconv.Itoa(i), []byte(strings.Repeat("x", 3000))) })
		}
		data, _ := os.ReadFile(s.path)
		if at := random.IntN(len(data) * 2 / 3); round%2 == 0 {
			data = data[:at]
		} else {
			clear(data[at/4096*4096 : len(data)*2/3])
		}
		if err := os.WriteFile(s.path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		update(t, s, func(tx Tx) { tx.Keys(""); tx.Put("new", []byte("value")) })
		if read(t, s, "new") != "value" {
			t.Fatalf("round %d: the store does not work", round)
		}
	}
	if setAside < 30 {
		t.Errorf("only %d files were set aside", setAside)
	}
}

func TestFrozenHolderOfTheLockIsNoHang(t *testing.T) {
	dir := t.TempDir()
	holder, s := NewBolt(dir, nil), NewBolt(dir, nil)
	unlock, err := holder.lock.Acquire()
	if err != nil {
		t.Fatal(err)
	}
	for range 50 {
		if err := s.Update(func(Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "frozen") {
			t.Fatalf("error: %v", err)
		}
	}
	unlock()
	update(t, holder, func(tx Tx) { tx.Put("a", []byte("1")) })
}
