package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// seeLine waits for one whole line of the screen that fits the pattern, so it fails for a text that has been broken.
func (term *terminal) seeLine(pattern string) {
	term.t.Helper()
	line := regexp.MustCompile("(?m)" + pattern)
	term.await(pattern+" on one line", func() bool { return line.MatchString(term.tmux("capture-pane", "-p")) })
}

// startIn starts a headless client in a new folder of that name. It may run for as long as the test.
func (b *box) startIn(folder, prompt string) *running {
	must(b.t, b.WriteFile(folder+"/README", ""))
	client := &running{Cmd: b.Command(b.t.Context(), b.Stage.Program(), b.Stage.Headless(prompt)...)}
	client.Dir = filepath.Join(b.Root, folder)
	client.Stdout = &client.stdout
	client.Stderr = &client.stderr
	must(b.t, client.Start())
	b.t.Cleanup(func() { _ = client.Wait() })
	return client
}

// awaitStop waits for a client of startIn that has been told to stop.
func (r *running) awaitStop(t *testing.T) {
	t.Helper()
	_ = r.Wait()
	contains(t, r.stdout.String()+r.stderr.String(), "a person ordered a stop")
}

// keepsWorking is a loop that goes on for three minutes unless it is stopped. A prompt that holds "agents" starts two.
func keepsWorking(r drill.Request) drill.Reply {
	switch {
	case r.Agent == "" && r.Step == 0 && strings.Contains(r.Task, "agents"):
		return drill.Do(drill.Agent("Check the parser"), drill.Agent("Read the manual"))
	case r.Step > 180 || strings.Contains(r.News, "wind down") || strings.Contains(r.Task, "Hello"):
		return drill.Reply{}
	}
	return drill.Do(drill.Shell("sleep 1; echo %s", drill.Word(r.Step)))
}

func TestSessionsAreShownAndChosenByName(t *testing.T) {
	b := newBox(t, keepsWorking)
	shop := b.startIn("shop", "Mend the login form with agents")
	blog := b.startIn("blog", "Mend the 漢字 \x1b[31mfeed")
	b.await("the agents' spend", func() bool { return strings.Count(b.guard("status"), " est. $") == 4 })
	b.awaitStatus(`blog: Mend the 漢字 \x1b[31mfeed`)

	term := b.inTerminal("sh", "-c", "read key; agent-guard status; read key").narrow(50)
	term.press("Enter")
	term.seeLine(`^shop: Mend the login form with agents$`)
	term.seeLine(`^  [├└] agent \d: Check the parser +\w+ +\d+k context +est\. \$[\d.]+ +\$[\d.]+/min$`)

	output, err := b.Run(b.context(), binary, "stop", "--session", "mend")
	equal(t, "a name that fits both is refused", err != nil, true)
	contains(t, output.Stderr, `"mend" fits 2 sessions`, "shop: Mend the login form", "blog: Mend the")
	contains(t, b.guard("pause", "--session", "Login Form"),
		`The guard is off in "shop: Mend the login form with agents"`, "The work is not paused", "`agent-guard stop --session ")
	contains(t, b.guard("stop", "--session", "BLOG"), `in "blog: Mend the`)
	blog.awaitStop(t)
	sessions := b.status().Sessions
	equal(t, "the session that is left", len(sessions) == 1 && sessions[0].Folder == filepath.Join(b.Root, "shop"), true)
	b.guard("stop", "--session", sessions[0].ID[:4])
	shop.awaitStop(t)
	b.storedNowhere("Mend the", "Check the parser", "shop")
}

// storedNowhere checks every file of the guard's state.
func (b *box) storedNowhere(parts ...string) {
	b.t.Helper()
	output, _ := b.Run(b.context(), "/bin/sh", "-c", `cat "$0"/state.db "$0"/*/*`, b.stateDir())
	contains(b.t, output.Stdout, "claude-code")
	lacks(b.t, output.Stdout, parts...)
}

func TestOnlyThePersonReadsAnotherSessionsName(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, func(r drill.Request) drill.Reply {
			switch {
			case strings.Contains(r.Task, "secret") || r.Agent != "":
				return keepsWorking(r)
			case strings.Contains(r.News, "look around"):
				return drill.Do(drill.Shell("agent-guard status; agent-guard status --json; agent-guard stop --session secret"))
			case strings.Contains(r.News, "delegate"):
				return drill.Do(drill.Agent("Hello"))
			}
			return drill.Reply{}
		}, "AGENT_MAX=2")
		term := b.attend().narrow(60)
		other := b.startIn("merger", "The secret plan, with agents")
		b.awaitStatus("Read the manual")
		own := func() (read string) {
			for _, x := range b.API.Exchanges() {
				if !strings.Contains(x.Task, "secret") && x.Agent == "" && !x.Side {
					read += x.News
				}
			}
			return read
		}

		term.send("Hi there")
		term.see("Done.")
		term.send("/agent-guard")
		term.see("This session")
		term.seeLine(`work: Hi there`)
		equal(t, "the other's name is shown", strings.Contains(term.screen(), "merger: The secret plan"), client == "claude")

		term.send("delegate")
		term.see(`in use by "merger: The secret plan, with agents"`)
		term.seeLine(`Start 1 agent`)
		term.press("Escape")
		term.seeGone(dialog)
		term.send("look around")
		term.await("the model's look", func() bool { return strings.Contains(own(), "no session goes by") })
		contains(t, own(), "agent 2")
		equal(t, "the model has read the command's output", strings.Contains(own(), "This session"), client != "claude")
		lacks(t, own(), "secret plan", "merger", "Read the manual")
		b.guard("stop", "--session", "merger")
		other.awaitStop(t)
		b.storedNowhere("secret plan", "merger")
	})
}

func TestASessionGoesByTheTitleThatTheClientGivesIt(t *testing.T) {
	b := newBox(t, inOrder())
	b.API.Side = func(drill.Request) drill.Reply { return drill.Reply{Text: `{"title": "Login repair"}`} }
	b.attend().turn("Mend the login form, which loses the password")
	b.awaitStatus("work: Login repair")
}
