package e2e

import (
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// steer presses a key of the live view, and says yes to its question.
func (term *terminal) steer(key, question string) {
	term.t.Helper()
	term.press(key)
	term.see(question, "y: yes")
	term.press("y")
	term.seeGone("y: yes")
}

// selectRow moves down to the row that holds the text.
func (term *terminal) selectRow(text string) {
	term.t.Helper()
	selected := func() string {
		_, row, _ := strings.Cut(term.screen(), "> ")
		return row[:min(len(row), 30)]
	}
	for range 5 {
		before := selected()
		if strings.Contains(before, text) {
			return
		}
		term.press("j")
		term.await("the selection to move", func() bool { return selected() != before })
	}
	term.t.Fatalf("no row holds %q", text)
}

func TestTheBandMetersATightWindowAndRowsShowCosts(t *testing.T) {
	percent := 20.0
	b := newBox(t, func(r drill.Request) drill.Reply {
		switch {
		case strings.Contains(r.News, "fill up"):
			percent = 60
		case strings.Contains(r.News, "fan out"):
			percent = 72
		}
		return fanOut(2)(r).OnPlan(percent, 30)
	}, "BURN_PERCENT=0")
	b.OnPlan = true
	term := b.attend().narrow(24)
	term.turn("Hello")
	lacks(t, term.screen(), "agent-guard:")
	term.turn("fill up")
	term.turn("go on")
	term.seeLine(`^ *agent-guard: 5-hour window 60% · may fill by \d\d:\d[05] · resets \d\d:\d\d`)
	term.send("fan out")
	term.seeLine(`agent-guard: 2 agents running \(2 slots free\).*\n *agent-guard: 5-hour window 72%`)
	term.seeLine(`(tokens in all|% of 5-hour) · Part 2`)
	term.release()
	term.awaitFinished(2)
}

func TestThePaneStopsAndReleasesAnotherSessionsLoops(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, keepsWorking)
		term := b.attend().narrow(24)
		term.turn("Hello")
		term.send("/rename Greeting")
		term.see("renamed")
		other := b.startIn("shop", "Mend the form with agents")
		term.send("/agent-guard top")
		term.seeLine(`> work: Greeting +idle`)
		term.seeLine(`agent \d: Read the manual +\w+ .*est\. \$[\d.]+ +\$[\d.]+/min`)
		term.seeLine(`j: down  k: up  s: stop  r: release  q: quit`)
		term.selectRow("shop")
		term.steer("r", `Release "shop: Mend the form with agents"?`)
		term.see(`Released "shop`)
		b.awaitStatus("all limits lifted until")
		term.selectRow("Read the")
		term.steer("s", "(Read the manual)? It first hands back its work.")
		term.see("> shop")
		lacks(t, b.guard("status"), "Read the manual")
		b.awaitStatus(": Check the parser")
		term.steer("s", `Stop "shop: Mend the form with agents" and its agents?`)
		other.awaitStop(t)
		term.seeGone("agent 1")
		term.press("q")
		term.seeGone("s: stop")
		term.turn("Hello again")
		lacks(t, b.modelRead(), "shop:")

		term.send("/agent-guard pause")
		term.see("The guard is off in this session", "The work is not paused", "use /agent-guard stop")
	})
}

func TestAnAgentsRowAndAStatusInMidTurnShowItsDollars(t *testing.T) {
	term := newBox(t, func(r drill.Request) drill.Reply {
		if r.Agent == "" && r.Step == 1 {
			return drill.Do(waitForRelease())
		}
		return fanOut(1)(r)
	}).attend().narrow(24)
	term.send("fan out")
	term.seeLine(`est\. \$0\.\d\d · Part 1`)
	term.send("/agent-guard")
	term.seeLine(`└ agent 1: Part 1 .*est\. \$0\.\d\d +\$0\.\d\d/min`)
	term.release()
	term.awaitFinished(1)
}

func TestStatusWatchReleasesOneParkedAgent(t *testing.T) {
	loops := map[string]bool{}
	window := drill.Window{Percent: 97, ResetsIn: 10 * time.Minute}.Serving(obedient(4))
	b := onPlan(newBox(t, func(r drill.Request) drill.Reply {
		loops[r.Agent] = true
		switch {
		case len(loops) == 3:
			return window(r)
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agent("Check the parser"), drill.Agent("Read the manual")).OnPlan(70, 30)
		}
		return drill.Do(drill.Distinct(r.Step)).After(time.Second).OnPlan(70, 30)
	}))
	client := b.startIn("work", "go")
	term := b.inTerminal(binary, "status", "--watch").narrow(24)
	term.seeLine(`Check the parser +parked`)
	term.seeLine(`Read the manual +parked`)
	term.seeLine(`claude-code 5-hour +█+ 9\d(\.\d)?% .*resets`)
	term.selectRow("Read the")
	term.steer("r", "(Read the manual)? That lifts all its limits for 10 min.")
	term.seeGone(": Read the manual")
	term.see("> work: go")
	term.seeLine(`Check the parser +parked`)
	term.steer("r", `Release "work: go"?`)
	must(t, client.Wait())
	b.awaitFinished(2)
	equal(t, "refusals", b.tally().Refusals, 0)
}

func TestStatusWatchRestoresTheTerminalWhateverEndsIt(t *testing.T) {
	const script = `before=$(stty -g); while :; do sh -c 'echo $$ >pid; exec agent-guard status --watch'; code=$?
		[ "$before" = "$(stty -g)" ] && echo "restored $code"; read line; clear; done`
	b := newBox(t, inOrder())
	term := b.inTerminal("sh", "-c", script).narrow(24)
	for _, ending := range []string{"q", "C-c", "Escape", "-TERM", "-INT", "-HUP", "-QUIT"} {
		term.see("No live sessions", "q: quit")
		if strings.HasPrefix(ending, "-") {
			_, err := b.Run(b.context(), "/bin/sh", "-c", "kill "+ending+" $(cat pid)")
			must(t, err)
		} else {
			term.press(ending)
		}
		term.see("restored 0")
		equal(t, "the other screen and the cursor after "+ending, term.tmux("display-message", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
		term.press("Enter")
	}
}
