package names

import "time"

// begin starts work that may hang, as a network's disk or another program can. The function that it returns waits for
// the result until the deadline, and after that gives the zero value.
func begin[T any](deadline time.Time, work func() T) (result func() T) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	return func() (value T) {
		select {
		case value = <-done:
		case <-time.After(time.Until(deadline)):
			// Of two channels that are ready, select takes either.
			if len(done) > 0 {
				value = <-done
			}
		}
		return value
	}
}
