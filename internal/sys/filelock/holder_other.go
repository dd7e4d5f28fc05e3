//go:build !linux

package filelock

// holder returns 0: only Linux lists who holds a lock.
func holder(string) int { return 0 }
