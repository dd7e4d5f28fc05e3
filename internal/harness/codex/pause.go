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

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

// While a hook holds a script's call, Codex calls the model after 30 seconds, and again every 11. The daemon can pause
// a thread's scripts, but then returns no script's result until the pause is ended. Esc kills a hook outright, so a
// process of its own keeps the pause, and ends it when the hook has gone.

// paused is what the keeper of a pause prints once it holds. Anything else is why it does not.
const paused = "paused"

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

// Pause implements hook.Pauser.
func (a *adapter) Pause(call *hook.Call, v guard.Verdict) (err error) {
	if call.InDaemon && a.inScript() {
		a.lifeline, err = startPause(a.thread())
		noteSocketTrouble(call, err)
	}
	// Codex shows a hook's notices only when it has ended.
	isParked := len(v.Reasons) > 0 && v.Reasons[0].Action == guard.Park
	if err == nil && isParked && len(v.Notices) > 0 && !call.Lacks.Dialog {
		notice := words.Prefix + strings.Join(v.Notices, " ")
		go a.Ask(call, &guard.Question{Text: notice, Options: []guard.Option{{Label: "Keep waiting", Choice: guard.Yes}}})
	}
	return err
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
