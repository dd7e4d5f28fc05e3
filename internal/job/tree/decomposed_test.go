//go:build unix

package tree

import (
	"testing"

	"agent-guard/internal/sys/platform"
	"agent-guard/internal/sys/platform/platformtest"
)

// On a Mac a file answers to both forms of its name, and a folder lists the one that it was made with. A hard link
// gives the second name here.
func TestDecomposedNamesAreTheFilesThatGitTracks(t *testing.T) {
	platformtest.Be(t, platform.MacOS)
	const composed, decomposed, ohm = "caf\u00e9", "cafe\u0301", "\u2126"
	const before = "put " + composed + " a; put " + ohm + " a; save; ln " + composed + " " + decomposed
	const run = "put " + decomposed + "; put " + ohm
	play(t, []scenario{
		{"precomposed", "git config core.precomposeUnicode true; " + before, run, "modified " + composed + " +, modified " + ohm + " +"},
		{"as they are", before, run, "modified " + decomposed + " lost, modified " + composed + " +, modified " + ohm + " +"},
	})
}
