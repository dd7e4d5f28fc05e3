package guard

import (
	"slices"
	"time"
)

// within reports whether then is less than span away from now. It looks both
// ways, so that a clock that is set back cannot keep an old entry for ever.
func within(then, now time.Time, span time.Duration) bool {
	return !then.IsZero() && now.Sub(then).Abs() < span
}

// Moments is when something happened lately, in Unix milliseconds.
type Moments []int64

func (m Moments) count(now time.Time, span time.Duration) (n int64) {
	for _, at := range m {
		if within(time.UnixMilli(at), now, span) {
			n++
		}
	}
	return n
}

func (m Moments) recent(now time.Time, span time.Duration) Moments {
	return slices.DeleteFunc(slices.Clone(m), func(at int64) bool { return !within(time.UnixMilli(at), now, span) })
}

func (m *Moments) add(now time.Time, span time.Duration) {
	*m = append(m.recent(now, span), now.UnixMilli())
}

func (m Moments) last() time.Time { return time.UnixMilli(m[len(m)-1]) }

// Series is a rolling sum in a bounded number of buckets: pairs of a Unix time and an amount.
type Series [][2]float64

// seriesBuckets trades the size of the state against how late an amount leaves the sum.
const seriesBuckets = 24

func (s Series) sum(now time.Time, span time.Duration) (total float64) {
	for _, bucket := range s {
		if within(time.Unix(int64(bucket[0]), 0), now, span) {
			total += bucket[1]
		}
	}
	return total
}

func (s *Series) add(now time.Time, span time.Duration, amount float64) {
	if amount == 0 {
		return
	}
	*s = slices.DeleteFunc(*s, func(b [2]float64) bool { return !within(time.Unix(int64(b[0]), 0), now, span) })
	at, step := float64(now.Unix()), int64(max(1, span.Seconds()/seriesBuckets))
	if n := len(*s); n > 0 && int64((*s)[n-1][0])/step == now.Unix()/step {
		(*s)[n-1] = [2]float64{at, (*s)[n-1][1] + amount}
		return
	}
	*s = append(*s, [2]float64{at, amount})
}

// put stores a value in a map that may not exist yet.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
