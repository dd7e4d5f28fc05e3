package guard

import (
	"maps"
	"slices"
	"time"
)

// put stores a value in a map that may not exist yet.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// appendLatest appends to a list of which only the latest are kept.
func appendLatest[T any](list []T, item T, kept int) []T {
	forgotten := max(0, len(list)-kept+1)
	return append(list[forgotten:], item)
}

// deleteOldest makes room in a map that is not empty.
func deleteOldest[V any](m map[string]V, timeOf func(V) time.Time) {
	keys := slices.Sorted(maps.Keys(m))
	delete(m, slices.MinFunc(keys, func(a, b string) int { return timeOf(m[a]).Compare(timeOf(m[b])) }))
}
