//go:build packages

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// firstRelease is the commit whose installs must go on working.
const firstRelease = "bdb808ddf6fe425fc75ce57d5468e99ea1b7eefa"

func buildFirstRelease(t *testing.T) string {
	dir := t.TempDir()
	const script = `git -C .. archive --output "$2/source.tar" "$1" go.mod go.sum cmd internal
		cd "$2"
		tar -xf source.tar
		CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' ./cmd/agent-guard`
	if output, err := exec.Command("sh", "-ec", script, "sh", firstRelease, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\nA shallow clone needs `git fetch --unshallow`.", err, output)
	}
	return filepath.Join(dir, "agent-guard")
}

// A client reloads a mod whose files change, while the old copy's hooks run on. Under a marketplace's plugin the open
// session keeps its old bridge, which then shares the state with a new one.
func TestPackageUpgradeWithASessionOpen(t *testing.T) {
	t.Parallel()
	old := buildFirstRelease(t)
	replaceBinary := func(b *box) {
		b.run("cp", packaged(b.t, "marketplace/plugin/libexec/"+hostPlatform+"/agent-guard"), b.Bin("new"))
		must(b.t, os.Rename(b.Bin("new"), b.Bin("agent-guard")))
		must(b.t, b.HookIn(b.context()))
	}
	for _, c := range []struct {
		name, client string
		upgrade      func(*box)
	}{
		{"binary", "claude", replaceBinary},
		{"binary-in-the-oldest-client", "oldest-claude", replaceBinary},
		{"marketplace", "claude", func(b *box) { b.installFrom(packaged(b.t, "marketplace")) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newMarketBox(t, c.client, loopsWhenTold(fanOut(2)))
			b.Env = append(b.Env, "AGENT_GUARD_AGENT_MAX=2")
			must(t, b.Install(b.context(), old))
			term := b.attend()
			term.send("fan out")
			term.await("the agents", func() bool { return b.tally().Agents == 2 })

			c.upgrade(b)
			contains(t, b.guard("status"), "2 of 2 agents running")
			later := b.start("fan out")
			b.awaitStatus("2 queued")
			b.release()
			must(t, later.Wait())
			b.awaitStatus("0 of 2 agents running")
			contains(t, b.guard("status"), "4 starts in")
			equal(t, "agents at once", b.tally().AgentsAtOnce, 2)

			b.awaitQuiet()
			term.send("now loop")
			term.awaitJournal("refuse retry", 1)
			term.seeGone("⚠ agent-guard")
			lacks(t, later.stderr.String(), "unguarded")
			lacks(t, b.doctor(), "let through", "damaged and", "cannot be used")
		})
	}
}
