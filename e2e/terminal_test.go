package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	claudecode "agent-guard/internal/harness/claudecode/drill"
)

// terminal is a program in a tmux server of its own.
type terminal struct{ *box }

// attend opens the interactive client.
func (b *box) attend(flags ...string) *terminal {
	term := b.inTerminal(slices.Concat([]string{b.Bin("claude")}, claudecode.ClientFlags, flags)...)
	term.await("the session", func() bool { return len(b.status().Sessions) > 0 })
	term.see("❯")
	return term
}

func (b *box) inTerminal(command ...string) *terminal {
	term := &terminal{b}
	term.tmux(append([]string{"new-session", "-d", "-x", "200", "-y", "60"}, command...)...)
	b.t.Cleanup(func() {
		if b.t.Failed() {
			b.t.Logf("the screen shows:\n%s", regexp.MustCompile(`\n+`).ReplaceAllString(term.tmux("capture-pane", "-p"), "\n"))
		}
		pid := strings.TrimSpace(term.tmux("display-message", "-p", "#{pane_pid}"))
		_ = exec.Command("kill", "-KILL", pid).Run()
	})
	return term
}

func (term *terminal) tmux(args ...string) string {
	term.t.Helper()
	socket := []string{"-u", "-f", "/dev/null", "-S", filepath.Join(term.Root, "tmux")}
	output, err := term.Run(context.Background(), tool(term.t, "tmux"), append(socket, args...)...)
	must(term.t, err)
	return output.Stdout
}

// narrow gives the terminal 80 columns, and that many rows.
func (term *terminal) narrow(rows int) *terminal {
	term.tmux("resize-window", "-x", "80", "-y", strconv.Itoa(rows))
	return term
}

// screen is the visible text as one line, without the dialog's border.
func (term *terminal) screen() string {
	return strings.Join(strings.Fields(strings.ReplaceAll(term.tmux("capture-pane", "-p"), "│", "")), " ")
}

func (term *terminal) see(parts ...string) {
	term.t.Helper()
	for _, part := range parts {
		term.await(part+" on the screen", func() bool { return strings.Contains(term.screen(), part) })
	}
}

func (term *terminal) seeGone(part string) {
	term.t.Helper()
	term.await(part+" to leave the screen", func() bool { return !strings.Contains(term.screen(), part) })
}

// press leaves a gap first, or the client takes the keys for a paste.
func (term *terminal) press(key string) {
	time.Sleep(300 * time.Millisecond)
	term.tmux("send-keys", key)
}

func (term *terminal) send(text string) {
	term.t.Helper()
	before := strings.Count(term.screen(), text)
	term.tmux("send-keys", "-l", text)
	term.await("the typed text", func() bool { return strings.Count(term.screen(), text) > before })
	term.press("Enter")
}

// turn sends a prompt and waits for the end of its turn.
func (term *terminal) turn(text string) {
	term.t.Helper()
	before := term.steps(false)
	term.send(text)
	term.await("a request", func() bool { return term.steps(false) > before })
	term.awaitIdle()
}

func (term *terminal) awaitIdle() {
	term.t.Helper()
	term.await("the turn's end", func() bool { return term.status().Sessions[0].Loops[0].State == "idle" })
}

const dialog = "nter to select"

// choose picks the dialog's option with this label.
func (term *terminal) choose(label string) {
	term.t.Helper()
	term.see(dialog, ". "+label)
	number := regexp.MustCompile(`.* (\d)\. ` + regexp.QuoteMeta(label)).FindStringSubmatch(term.screen())[1]
	time.Sleep(500 * time.Millisecond)
	term.press(number)
}

func (term *terminal) awaitJournal(row string, times int) {
	term.t.Helper()
	term.await(row+" in the journal", func() bool { return term.journalled(row) >= times })
}
