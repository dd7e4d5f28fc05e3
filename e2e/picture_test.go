package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	claudecode "agent-guard/internal/harness/claudecode/drill"
)

const reviewPrompt = "Review every package for bugs"

const reviewWorkflow = `export const meta = { name: 'review', description: 'Review 40 packages', phases: [] }
return await parallel([...Array(40).keys()].map(n => () => agent('Review package ' + (n + 1))))`

// reviews is a model on a plan that has 40 packages reviewed. Each working response takes a point of the window.
func reviews() drill.Script {
	percent := 15.0
	return func(r drill.Request) drill.Reply {
		work := drill.Reply{}.At(20_000)
		work.Usage.Output = 20_000
		reply := drill.Reply{Text: "All 40 packages are reviewed."}
		switch {
		case r.Agent != "":
			percent++
			reply = work.After(2 * time.Second)
		case !strings.Contains(r.Task, reviewPrompt) && r.Step < 7:
			percent++
			reply = work
			reply.Calls = []drill.Call{drill.Distinct(r.Step)}
		case r.Step == 0:
			reply = drill.Do(drill.Call{Tool: "Workflow", Input: map[string]any{"script": reviewWorkflow}})
		case r.Step == 1:
			reply.Text = "One agent will review each package."
		}
		return reply.OnPlan(percent, 20)
	}
}

// inProject moves the work into the home, so that the client shows it as ~/NAME.
func (b *box) inProject(name string) *box {
	b.Work = filepath.Join(b.Home, name)
	must(b.t, os.Mkdir(b.Work, 0o700))
	must(b.t, b.Stage.Prepare(b.Sandbox))
	return b
}

// TestPictureOfAPricedTask films the README's recording, and writes it to the file that PICTURE names, if any.
func TestPictureOfAPricedTask(t *testing.T) {
	b := onPlan(newBox(t, reviews())).inProject("shop")
	// Earlier work shows the guard what a dollar takes of the window.
	b.headless("Tidy up first", "--model", "opus")
	// A client that knows of tmux gives advice on its settings.
	command := []string{"env", "-u", "TMUX", b.Bin("claude"), "--model", "opus"}
	term := b.inTerminal(append(command, claudecode.ClientFlags...)...)
	term.see("❯")
	film := newFilm(term, 100, 27)
	time.Sleep(2 * time.Second) // The client's logo slides in.

	film.shoot(time.Second, "~/shop")
	typed := ""
	for _, word := range strings.SplitAfter(reviewPrompt, " ") {
		term.tmux("send-keys", "-l", word)
		typed += word
		film.shoot(300*time.Millisecond, strings.TrimSpace(typed))
	}
	term.press("Enter")

	film.shoot(4*time.Second, "Start at least 40 agents on Opus? About $", "% of your 5-hour window", dialog)
	film.markPoster()
	equal(t, "agents before the answer", b.tally().Agents, 0)
	time.Sleep(time.Second) // A new dialog may ignore keys.
	term.press("Down")
	film.shoot(500*time.Millisecond, "❯ 2. Queue")
	term.press("Down")
	film.shoot(1500*time.Millisecond, "❯ 3. Go ahead", "Use Sonnet")
	term.press("Enter")
	term.seeGone(dialog)

	for _, started := range []int{16, 32, 40} {
		term.await("more agents", func() bool { return b.tally().Agents >= started })
		time.Sleep(time.Second) // The client draws a little later.
		film.shoot(1500 * time.Millisecond)
	}
	term.see("All 40 packages are reviewed.")
	term.seeGone("esc to interrupt")
	film.shoot(4 * time.Second)
	equal(t, "agents", b.tally().Agents, 40)
	equal(t, "questions", b.questions(), 1)

	picture := film.svg()
	lacks(t, picture, filepath.Base(b.Root), "<script")
	if path := os.Getenv("PICTURE"); path != "" {
		must(t, os.WriteFile(path, []byte(picture), 0o644))
	}
}
