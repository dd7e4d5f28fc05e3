package e2e

import (
	"slices"
	"testing"

	"agent-guard/internal/drill"
)

// TestSuiteInOthersNamesSessions reads the files that the real clients write.
func TestSuiteInOthersNamesSessions(t *testing.T) {
	hasNames := func(s setup) bool { return s.stage.Harness.FindNames != nil && s.stage.Harness.Name != "claude-code" }
	eachSetup(t, hasNames, func(t *testing.T, s setup) {
		b := s.box(t, inOrder(drill.Do(waitForRelease())))
		client := b.startIn("work", "Mend the form")
		b.await("the session's name", func() bool {
			sessions := b.status().Sessions
			// A stage may give its sessions a title of its own.
			return len(sessions) == 1 && sessions[0].Folder == b.Work && slices.Contains([]string{"Mend the form", "Drill"}, sessions[0].Title)
		})
		b.release()
		must(t, client.Wait())
	})
}
