//go:build unix

package proc

import "bytes"

// Variable returns the value that a variable had when a process started. It is empty for another user's process.
func Variable(pid int, name string) string {
	for pair := range bytes.SplitSeq(startEnvironment(pid), []byte{0}) {
		if value, ok := bytes.CutPrefix(pair, []byte(name+"=")); ok {
			return string(value)
		}
	}
	return ""
}
