package store

import (
	"maps"
	"slices"
	"strings"
)

// MemoryTx is a Tx whose content is only in memory.
type MemoryTx map[string]string

// Get implements Tx.
func (t MemoryTx) Get(key string) []byte {
	if value, found := t[key]; found {
		return []byte(value)
	}
	return nil
}

// Put implements Tx.
func (t MemoryTx) Put(key string, value []byte) { t[key] = string(value) }

// Delete implements Tx.
func (t MemoryTx) Delete(key string) { delete(t, key) }

// Keys implements Tx.
func (t MemoryTx) Keys(prefix string) []string {
	keys := slices.Sorted(maps.Keys(t))
	return slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) })
}
