package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agent-guard/internal/drill"
)

// pausedStorm waits for release, and then fails 12 times in the same way.
func pausedStorm() drill.Script {
	return inOrder(append([]drill.Reply{drill.Do(waitForRelease())}, failing(12)...)...)
}

func (b *box) awaitCall() {
	b.await("the first request", func() bool { return b.steps(false) > 0 })
	b.awaitStatus("1 request")
}

func TestMissingBinaryBreaksNoSession(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder(failing(5)...))
		must(t, os.Remove(b.Bin("agent-guard")))
		output := b.headless("go")
		contains(t, output.Stdout, "Done.")
		contains(t, output.Stderr, "unguarded")
		equal(t, "requests", b.steps(false), 6)
		contains(t, b.doctor(), "is missing", "agent-guard install")
	})
}

func TestBinaryDeletedAndKilledInMidSession(t *testing.T) {
	b := newBox(t, pausedStorm())
	client := b.start("go")
	b.awaitCall()
	must(t, os.Remove(b.Bin("agent-guard")))
	must(t, syscall.Kill(client.bridge(t), syscall.SIGKILL))
	b.release()
	must(t, client.Wait())
	contains(t, client.stdout.String(), "Done.")
	contains(t, client.stderr.String(), "unguarded")
	equal(t, "requests", b.steps(false), 14)
}

func TestKilledBridgeIsRestartedAndLosesNothing(t *testing.T) {
	b := newBox(t, inOrder(slices.Concat(failing(1), []drill.Reply{drill.Do(waitForRelease())}, failing(12))...), "BUDGET_USD=0.05")
	client := b.start("go")
	b.awaitStatus("2 requests")
	must(t, syscall.Kill(client.bridge(t), syscall.SIGKILL))
	b.release()
	claudeMod.finish(t, client)
	equal(t, "requests, at 1.3 cents each", b.steps(false), 4)
	lacks(t, client.stderr.String(), "unguarded")
}

func TestFrozenBridgeIsKilledAndReplacedAndItsQueueGoesOn(t *testing.T) {
	b := newBox(t, fanOut(4), "AGENT_MAX=1")
	client := b.start("fan out")
	b.awaitStatus("3 queued")
	frozen := client.bridge(t)
	must(t, syscall.Kill(frozen, syscall.SIGSTOP))
	b.await("the frozen bridge's end", func() bool { return syscall.Kill(frozen, 0) != nil })
	b.release()
	must(t, client.Wait())
	equal(t, "agents", b.tally().Agents, 4)
	contains(t, client.stderr.String(), "unguarded", "answering again")
	equal(t, "agents at once", b.tally().AgentsAtOnce, 1)
	contains(t, b.guard("status"), "0 of 1 agents running, 0 queued")
}

func TestBinaryThatAlwaysHangsCostsOneWait(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder(append(failing(30), drill.Do(drill.Agent("Work")))...))
		must(t, os.Remove(b.Bin("agent-guard")))
		must(t, os.WriteFile(b.Bin("agent-guard"), []byte("#!/bin/sh\nexec sleep 30\n"), 0o700))
		output := b.headless("go")
		contains(t, output.Stderr, "unguarded")
		equal(t, "agents", b.tally().Agents, 1)
	})
}

func TestKilledSessionFreesItsAgentsAtOnce(t *testing.T) {
	b := newBox(t, fanOut(2), "AGENT_MAX=2")
	first := b.start("fan out")
	b.await("two agents", func() bool { return b.tally().Agents == 2 })
	second := b.start("fan out")
	b.awaitStatus("2 queued")
	must(t, first.Process.Kill())
	b.await("the second session's agents", func() bool { return b.tally().Agents == 4 })
	b.release()
	must(t, second.Wait())
	equal(t, "refusals", b.tally().Refusals, 0)
}

func TestCorruptStateIsSetAsideInMidSession(t *testing.T) {
	b := newBox(t, pausedStorm())
	client := b.start("go")
	b.awaitCall()
	must(t, os.WriteFile(filepath.Join(b.stateDir(), "state.db"), []byte(strings.Repeat("garbage", 9999)), 0o600))
	b.release()
	claudeMod.finish(t, client)
	equal(t, "stops", b.journalled("stop refusals"), 1)
	contains(t, b.doctor(), "damaged", "state.db.damaged")
}

func TestUnwritableStateBreaksNoSession(t *testing.T) {
	b := newBox(t, inOrder(failing(5)...))
	must(t, b.WriteFile("home/.local/state", "a file in the folder's way stops root too"))
	output := b.headless("go")
	contains(t, output.Stdout, "Done.")
	equal(t, "warnings in "+output.Stderr, strings.Count(output.Stderr, "unguarded"), 1)
	contains(t, b.doctor(), "the state cannot be used", "XDG_STATE_HOME")
}

func TestFullDiskBreaksNoSessionAndTheGuardComesBack(t *testing.T) {
	b := newBox(t, inOrder())
	const event = `echo '{"id":1,"kind":"agent","session":"s","ticket":"t"}' | AGENT_GUARD_DEPTH_MAX=0 agent-guard bridge mine`
	// A limit on the size of files fails writes as a full disk does, whole or half done, and needs no privilege.
	for _, blocks := range []int{0, 9, 33, 0} {
		contains(t, b.sh(fmt.Sprintf("ulimit -f %d; %s", blocks, event)), `"action":"allow"`, `"unguarded"`)
	}
	contains(t, b.sh(event), `"action":"refuse"`)
	contains(t, b.sh("ulimit -f 0; "+event), `"action":"allow"`, `"unguarded"`)
	contains(t, b.sh(event), `"action":"refuse"`)
	equal(t, "refusals", b.journalled("refuse depth"), 2)
}

func TestBinaryReplacedAndKilledUnderALiveSession(t *testing.T) {
	b := newBox(t, pausedStorm())
	client := b.start("go")
	b.awaitCall()
	b.sh(fmt.Sprintf("cp %s ../bin/new; mv -f ../bin/new ../bin/agent-guard; agent-guard install claude-code", binary))
	must(t, syscall.Kill(client.bridge(t), syscall.SIGKILL))
	b.release()
	claudeMod.finish(t, client)
	lacks(t, client.stderr.String(), "unguarded")
	equal(t, "stops", b.journalled("stop refusals"), 1)
}

func TestLargeCallsPassThroughTheMod(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		var path string
		content := strings.Repeat("😀 line of text\n", 400_000)
		b := newBoxFor(t, client, func(r drill.Request) drill.Reply { return inOrder(drill.Do(drill.Write(path, content)))(r) })
		path = filepath.Join(b.Work, "large.txt")
		equal(t, "standard error", b.headless("go").Stderr, "")
		written, err := os.ReadFile(path)
		must(t, err)
		equal(t, "bytes written", len(written), len(content))
	})
}

func TestHomeWithSpacesQuotesAndAccents(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Zoë's 家 $x")
	must(t, os.Mkdir(dir, 0o700))
	for _, s := range setups() {
		tool(t, s.client)
		t.Run(s.name, func(t *testing.T) {
			t.Setenv("TMPDIR", dir)
			b := s.serialBox(t, inOrder(failing(4)...))
			b.headless("go")
			equal(t, "refusals", b.journalled("refuse retry"), 1)
			contains(t, b.doctor(), "ok: installed")
		})
	}
}
