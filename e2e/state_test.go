package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// container is the start of a command that runs in process and mount namespaces of its own, with no privilege.
const container = "unshare --user --map-root-user --pid --fork --kill-child --mount-proc "

func TestRacingContainersThatShareAHomeShareOneLimit(t *testing.T) {
	b := newBox(t, fanOut(4))
	var clients []*running
	for range 2 {
		line := container + `claude "$@"`
		client := &running{Cmd: b.Command(b.context(), "/bin/sh", append([]string{"-c", line, "sh"}, b.Stage.Headless("fan out")...)...)}
		must(t, client.Start())
		clients = append(clients, client)
	}
	b.awaitStatus("4 of 4 agents running, 4 queued")
	equal(t, "sessions seen from outside", len(b.status().Sessions), 2)
	b.await("four agents", func() bool { return b.tally().Agents == 4 })
	b.release()
	for _, client := range clients {
		must(t, client.Wait())
	}
	equal(t, "agents at once", b.tally().AgentsAtOnce, 4)
	equal(t, "agents", b.tally().Agents, 8)
	equal(t, "refusals", b.tally().Refusals, 0)
}

func TestLimitsHoldWithoutProc(t *testing.T) {
	b := newBox(t, inOrder(), "AGENT_MAX=1", "QUEUE_SECONDS=0")
	must(t, b.WriteFile("work/blind.sh", `mount -t tmpfs none /proc
		for session in a b; do
			echo '{"hook_event_name":"PreToolUse","session_id":"'$session'","tool_name":"Agent","tool_use_id":"t"}' |
				agent-guard hook claude-code
			echo "after $session"
		done`))
	first, second, _ := strings.Cut(b.sh("unshare --user --map-root-user --mount sh -e blind.sh"), "after a")
	equal(t, "the first answer", first, "")
	contains(t, second, `"deny"`, "1 agent is running")
}

func TestFrozenHolderOfTheStateIsNamedAndAgentsWaitUntilItIsKilled(t *testing.T) {
	b := newBox(t, fanOut(6))
	b.guard("status")
	holder := b.Command(b.context(), "/bin/sh", "-c", `exec flock --no-fork "$0" sh -c 'echo held; exec sleep 60'`, filepath.Join(b.stateDir(), "state.lock"))
	held, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	_, err = bufio.NewReader(held).ReadString('\n')
	must(t, err)

	client := b.start("fan out")
	b.await("a held agent", func() bool {
		_, err := os.Stat(filepath.Join(b.stateDir(), "frozen"))
		return err == nil && b.steps(false) > 0
	})
	contains(t, b.exits(1, "agent-guard doctor"), fmt.Sprint("process ", holder.Process.Pid), fmt.Sprint("kill -CONT ", holder.Process.Pid))
	equal(t, "agents while the state is held", b.tally().Agents, 0)

	must(t, holder.Process.Signal(syscall.SIGTERM))
	_ = holder.Wait()
	b.awaitStatus("4 of 4 agents running, 2 queued")
	b.release()
	must(t, client.Wait())
	equal(t, "agents", b.tally().Agents, 6)
	equal(t, "agents at once", b.tally().AgentsAtOnce, 4)
	contains(t, client.stderr.String(), "may be frozen")
}

func TestDoctorSaysThatTheDiskIsFull(t *testing.T) {
	b := newBox(t, inOrder())
	must(t, b.WriteFile("work/full.sh", `mkdir -p ~/.local/state
		mount -t tmpfs -o size=2m none ~/.local/state
		for i in 1 2 3; do agent-guard doctor >/dev/null; done
		echo garbage | agent-guard hook codex >/dev/null
		cat /dev/zero >~/.local/state/filler 2>/dev/null || true
		echo garbage | agent-guard hook gemini >/dev/null
		agent-guard doctor || echo "exit $?"
		rm ~/.local/state/filler
		agent-guard doctor`))
	full, after, _ := strings.Cut(b.sh("unshare --user --map-root-user --mount sh -e full.sh"), "exit 1")
	contains(t, full, "no space left", "free some")
	equal(t, "notes", strings.Count(full, "note:"), 1)
	contains(t, after, "an event from codex")
	lacks(t, after, "problem")
}

func TestClaudeHooksChargeNoneOfAForkedSessionsPastAgain(t *testing.T) {
	b := claudeHooks.box(t, inOrder(failing(3)...))
	b.headless("go")
	// A copied line is told from a new one by its time, give or take two seconds.
	time.Sleep(3 * time.Second)
	b.headless("again", "--continue", "--fork-session")
	spent, counted := b.tally().USD, b.status().Limits[3].Used
	if oneRequest := spent / float64(b.tally().Requests); counted < spent*0.99 || counted > spent+oneRequest*1.01 {
		t.Errorf("the API saw $%.4f, and the guard counted $%.4f", spent, counted)
	}
	t.Logf("spent $%.4f, counted $%.4f", spent, counted)
}
