package codex

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

// While a hook holds a script's call, Codex calls the model after 30 seconds, and again every 11. The daemon can pause
// a thread's scripts, but then returns no script's result until the pause is ended. Esc kills a hook outright, so a
// process of its own keeps the pause, and ends it when the hook has gone. Without the daemon, an open dialog has the
// same effect.

// paused is what the keeper of a pause prints once it holds. Anything else is why it does not.
const paused = "paused"

const (
	waitNotice = words.Prefix + "this call is waiting, at no cost. `agent-guard status` says for what."
	howToLeave = "This dialog keeps Codex from calling the model. To end the turn, press Esc twice."
	// secondEscTime is how long a closed dialog stays closed.
	secondEscTime = 3 * time.Second
)

var keepWaiting = []guard.Option{{Label: "Keep waiting", Choice: guard.Yes}}

// assist runs one of the processes that serve the hooks.
func assist(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "pause":
		return keepPause(args[1], os.Stdin, os.Stdout)
	case len(args) == 1 && args[0] == "dialog":
		return serveDialogs(os.Stdin, os.Stdout)
	}
	return errors.New("assist codex takes `dialog`, or `pause` and a thread")
}

// Pause implements hook.Pauser. Codex shows a hook's notices only when it has ended, so a park's go in a dialog.
func (a *adapter) Pause(call *hook.Call, v guard.Verdict) (err error) {
	if call.InDaemon && a.inScript() {
		a.lifeline, err = startPause(a.thread())
		noteSocketTrouble(call, err)
	}
	notice := waitNotice
	delay := scriptPatience
	isParked := len(v.Reasons) > 0 && v.Reasons[0].Action == guard.Park && len(v.Notices) > 0
	if isParked {
		notice = words.Prefix + strings.Join(v.Notices, " ")
		delay = 0
	}
	switch {
	case a.pausesByDialog(call) && a.inScript():
		go a.keepDialogOpen(call, notice, delay)
	case err == nil && isParked && !call.Lacks.Dialog:
		go a.showDialog(call, &guard.Question{Text: notice, Options: keepWaiting})
	}
	return err
}

// pausesByDialog reports whether an open dialog stands in for the daemon's pause. It pauses the scripts of the
// conversation whose server opened it, and only the main conversation's can be found.
func (a *adapter) pausesByDialog(call *hook.Call) bool {
	return !call.InDaemon && !call.Lacks.Dialog && a.Agent == "" && !a.session.Headless
}

// keepDialogOpen shows a notice whenever the hook has no question open, for as long as the hook runs.
func (a *adapter) keepDialogOpen(call *hook.Call, notice string, delay time.Duration) {
	q := &guard.Question{Text: notice + " " + howToLeave, Options: keepWaiting}
	time.Sleep(delay)
	for a.openQuestions.Load() > 0 || a.showDialog(call, q) != guard.Unavailable {
		time.Sleep(secondEscTime)
	}
}

// startPause returns the keeper's input, with whose closing the pause ends.
func startPause(thread string) (io.Closer, error) {
	self, _ := os.Executable()
	keeper := exec.Command(self, "assist", name, "pause", thread)
	proc.Detach(keeper)
	lifeline, inErr := keeper.StdinPipe()
	out, outErr := keeper.StdoutPipe()
	if inErr != nil || outErr != nil || keeper.Start() != nil {
		return nil, errors.New("no process could be started to pause a thread")
	}
	said, _ := bufio.NewReader(out).ReadString('\n')
	if said = strings.TrimSpace(said); said != paused {
		return nil, errors.New(said)
	}
	return lifeline, nil
}

// keepPause pauses a thread's scripts until its input ends.
func keepPause(thread string, in io.Reader, out io.Writer) error {
	// The hook may be killed before it has read the report.
	signal.Ignore(syscall.SIGPIPE)
	params := object{"threadId": thread}
	if err := tellDaemon("thread/increment_elicitation", params); err != nil {
		_, _ = fmt.Fprintln(out, err)
		return err
	}
	_, _ = fmt.Fprintln(out, paused)
	_, _ = io.Copy(io.Discard, in)
	return tellDaemon("thread/decrement_elicitation", params)
}
