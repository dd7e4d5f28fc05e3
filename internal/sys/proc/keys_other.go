//go:build !linux

package proc

// WatchKeys sees no key: only Linux shows which terminal a process reads.
func WatchKeys(int) (pressed func() bool) { return func() bool { return false } }
