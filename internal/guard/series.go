package guard

import (
	"cmp"
	"math"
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

// momentsKept bounds what is kept for other sessions' longer windows.
const momentsKept = 1000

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

// add notes that it happened now, and forgets what is older than the span.
func (m *Moments) add(now time.Time, span time.Duration) {
	*m = append(m.recent(now, span), now.UnixMilli())
}

// addShared is add for moments that other sessions count too.
func (m *Moments) addShared(now time.Time, s spans) {
	m.add(now, s.kept)
	m.keepLast(max(momentsKept, m.count(now, s.own)))
}

func (m *Moments) keepLast(n int64) { *m = (*m)[max(0, int64(len(*m))-n):] }

func (m Moments) last() time.Time { return time.UnixMilli(m[len(m)-1]) }

// Series is a rolling sum in a bounded number of buckets, the oldest first.
type Series []Bucket

// Bucket is the Unix time of its latest amount, and the sum of its amounts.
type Bucket [2]float64

func (b Bucket) time() time.Time { return time.Unix(int64(b[0]), 0) }
func (b Bucket) amount() float64 { return b[1] }

// plus is the bucket with an earlier one merged into it.
func (b Bucket) plus(earlier Bucket) Bucket { return Bucket{b[0], b[1] + earlier[1]} }

const (
	// bucketsPerWindow trades the size of the state against how late an amount leaves the sum.
	bucketsPerWindow = 24
	// bucketsLimit is reached only where windows differ.
	bucketsLimit = 4 * bucketsPerWindow
)

func (s Series) sum(now time.Time, span time.Duration) (total float64) {
	for _, bucket := range s {
		if within(bucket.time(), now, span) {
			total += bucket.amount()
		}
	}
	return total
}

func (s *Series) add(now time.Time, spans spans, amount float64) {
	if amount == 0 {
		return
	}
	from := now.Add(-spans.kept)
	to := now.Add(spans.kept)
	*s = slices.DeleteFunc(*s, func(b Bucket) bool { return !b.time().After(from) || !b.time().Before(to) })
	*s = append(*s, Bucket{float64(now.Unix()), amount})
	width := int64(max(1, spans.own.Seconds()/bucketsPerWindow))
	if n := len(*s); n > 1 && (*s)[n-2].time().Unix()/width == now.Unix()/width {
		s.mergeIntoNext(n - 2)
	}
	if len(*s) > bucketsLimit {
		s.mergeIntoNext(s.leastWorthKeeping(now))
	}
}

func (s *Series) mergeIntoNext(i int) {
	(*s)[i+1] = (*s)[i+1].plus((*s)[i])
	*s = slices.Delete(*s, i, i+1)
}

// leastWorthKeeping returns the bucket whose merging makes the narrowest one, for its age.
func (s Series) leastWorthKeeping(now time.Time) (best int) {
	least := math.Inf(1)
	for i := 1; i+1 < len(s); i++ {
		width := s[i+1].time().Sub(s[i-1].time()).Abs()
		age := now.Sub(s[i-1].time()).Abs() + time.Second
		if cost := width.Seconds() / age.Seconds(); cost < least {
			least = cost
			best = i
		}
	}
	return best
}

// sumOfSeries merges buckets, in any order, into one series.
func sumOfSeries(buckets Series, now time.Time, spans spans) (sum Series) {
	slices.SortFunc(buckets, func(a, b Bucket) int { return cmp.Compare(a[0], b[0]) })
	for _, bucket := range buckets {
		if within(bucket.time(), now, spans.kept) {
			sum.add(bucket.time(), spans, bucket.amount())
		}
	}
	return sum
}
