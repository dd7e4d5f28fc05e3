package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/harnesstest"
)

func TestWhatTheReleasedBinaryInstalledWorksInEveryHarness(t *testing.T) {
	eachSetup(t, wasReleased, func(t *testing.T, s setup) {
		replies := append([]drill.Reply{drill.Do(drill.Agents(3, "Part")...)}, failing(20)...)
		b := s.box(t, inOrder(replies...), "ROLLING_MAX=2", "AGENT_MAX=1")
		// Codex's trust in the present hook lines stays, and must hold for the released ones.
		b.guard("uninstall")
		released := b.installReleased(s.name)

		// Some clients exit with an error after a stop.
		_, _ = b.Headless(b.context(), "go")
		equal(t, "agents", b.tally().Agents, 2)
		equal(t, "agents at once", b.tally().AgentsAtOnce, 1)
		equal(t, "refused agents", b.journalled("refuse starts"), 1)
		equal(t, "stops", b.journalled("stop refusals"), 1)
		contains(t, b.modelRead(), "agent-guard: refused")
		lacks(t, b.doctor(), "let through")

		b.guard(s.installCommand()...)
		contains(t, b.guard("doctor"), "ok: installed")
		b.guard("uninstall")
		for _, path := range released {
			text, err := os.ReadFile(path)
			if s.name == "gemini" {
				lacks(t, string(text), "hooks")
			} else if err == nil {
				t.Errorf("%s was left behind", path)
			}
		}
	})
}

// wasReleased reports whether the released binary could guard the harness.
func wasReleased(s setup) bool {
	return slices.Contains([]string{"claude", "codex", "gemini", "copilot", "opencode"}, s.client)
}

// installReleased writes what the released binary's install did, and returns the files' paths.
func (b *box) installReleased(sample string) (paths []string) {
	files, err := harnesstest.Installed("../testdata/formats/1/installed/"+sample+".txtar", b.Bin("agent-guard"))
	must(b.t, err)
	for name, text := range files {
		path := filepath.Join(b.Home, name)
		paths = append(paths, path)
		// Gemini CLI's hooks share a file with the sandbox's own settings.
		if own, err := os.ReadFile(path); err == nil {
			text = strings.TrimSuffix(strings.TrimSpace(string(own)), "}") + "," + strings.TrimPrefix(text, "{")
		}
		must(b.t, b.WriteFile(filepath.Join("home", name), text))
	}
	return paths
}
