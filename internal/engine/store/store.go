// Package store updates a few keys atomically, among any number of processes.
package store

import "errors"

// Store holds the guard's live state.
type Store interface {
	// Update runs change as one transaction, and keeps its writes unless it returns an error.
	// It may run change more than once, so change must have no other effect.
	Update(change func(Tx) error) error
}

// Tx is a view of the store. Values that it returns are valid until the transaction ends, and must not be changed.
type Tx interface {
	// Get returns nil for a key that is absent.
	Get(key string) []byte
	Put(key string, value []byte)
	Delete(key string)
	// Keys lists the keys with a prefix, in order.
	Keys(prefix string) []string
}

// ErrDamaged from a change makes the store set its content aside, and run the change again on an empty one.
var ErrDamaged = errors.New("the state is damaged")
