// Package platformtest lets a test take this system for another.
package platformtest

import (
	"testing"

	"agent-guard/internal/sys/platform"
)

// Be sets platform.Name until the test ends. The test must not be parallel.
func Be(t *testing.T, name string) {
	actual := platform.Name
	platform.Name = name
	t.Cleanup(func() { platform.Name = actual })
}
