package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

var kilo = withTraits("kilo", kiloTraits())

func kiloTraits() traits {
	known := opencodeTraits
	// Kilo gives up by itself after three compactions that do not help, before a wind-down has run out.
	known.cannotTrip = []string{"compactions"}
	return known
}

func TestKiloCountsOnceWhenItLoadsOpencodesPluginToo(t *testing.T) {
	b := kilo.box(t, inOrder(drill.Do(drill.Shell("true")), drill.Do(waitForRelease("touch begun"))))
	b.guard("install", "opencode")
	b.Env = append(b.Env, "KILO_CONFIG_DIR="+filepath.Join(b.Home, ".config/opencode"))
	client := b.start("go")
	b.await("the second call", func() bool { return b.sh("ls") == "begun\n" })
	status := b.guard("status")
	contains(t, status, "(kilo, unattended", " 1 request ")
	lacks(t, status, "opencode")
	b.release()
	must(t, client.Wait())
}

func TestKiloPausesAGoalThatIsStopped(t *testing.T) {
	b := kilo.boxOnABudget(t, func(r drill.Request) drill.Reply {
		if r.Step%2 == 1 {
			return dearly(drill.Reply{Text: "Not yet."})
		}
		return heedless(r)
	})
	term := b.inTerminal(b.Bin("kilo"))
	term.see("Ask anything")
	term.send("/goal never finish")
	term.see("budget is $3")
	chooseInOpencode(term, "Stop")
	term.await("the goal's pause", func() bool { return strings.Contains(strings.ToLower(term.screen()), "goal paused") })
	b.sendsNoMore(3)
}

func TestKiloKeepsAJobOutOfItsDaemonAndABackgroundProcessInScope(t *testing.T) {
	start := map[string]any{"action": "start", "command": "echo x >lib/b"}
	b := kilo.box(t, inOrder(drill.Do(drill.Call{Tool: "background_process", Input: start})))
	b.initRepo()
	const run = `agent-guard run --scope src -- sh -c 'printenv KILO_NO_DAEMON >../no-daemon; kilo run go' </dev/null`
	contains(t, b.exits(123, run), "blocked")
	equal(t, "KILO_NO_DAEMON", b.read("../no-daemon"), "1\n")
	equal(t, "refusals", b.journalled("refuse scope"), 1)
	equal(t, "the file outside the scope", b.read("lib/b"), "b\n")
}
