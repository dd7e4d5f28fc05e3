package codex

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
	"agent-guard/internal/words"
)

// No answer to a hook can end a turn, so a stop is carried out from outside. The daemon interrupts a main loop at once.
// Any other loop first has a call refused, and is ended only if the model has read that and calls again. A stop takes
// three steps to get there: Remember notes the verdict, the transcript shows a call's output, and then it shows the
// start of another response.

// scriptPatience is how long a script's call can be held. After 30 seconds Codex calls the model again.
const scriptPatience = 25 * time.Second

const (
	goalPaused       = "The goal is paused, and `/goal resume` carries it on."
	willHold         = "If the model calls again, the call is held until you press Esc."
	willHoldByDialog = "If the model calls again, the call is held until you press Esc twice."
	willClose        = "If the model calls again, press Esc, or Codex is closed after %s. " +
		"`codex resume` reopens the session."
)

// Remember implements hook.Rememberer.
func (a *adapter) Remember(call *hook.Call, v guard.Verdict) {
	if v.Action != guard.Stop || a.Event != "PreToolUse" {
		return
	}
	m := loadMemory(call)
	l := m.loopOf(a.Agent)
	l.StopGiven = true
	if (a.interruptsAtOnce(call) || a.pausesByDialog(call)) && l.Parting == nil {
		l.Parting = v.Notices
		if len(l.Parting) == 0 {
			l.Parting = []string{strings.TrimPrefix(v.Text, words.Prefix)}
		}
		if a.inGoal {
			l.Parting = append(slices.Clip(l.Parting), goalPaused)
		}
	}
	m.save()
}

func (a *adapter) interruptsAtOnce(call *hook.Call) bool { return call.InDaemon && a.Agent == "" }

// stopLoop carries out a stop at a call. If it returns, the call is refused, and the person is told what it returns.
func (a *adapter) stopLoop(call *hook.Call, v guard.Verdict) (notices []string) {
	heedless := a.loop.StopRead
	if a.inGoal && !heedless && a.pauseGoal(call) {
		notices = append(notices, goalPaused)
	}
	if heedless && a.pausesByDialog(call) {
		if !a.holdBehindDialog(call) {
			return nil
		}
		call.Lacks.Dialog = true
	}
	switch {
	case call.InDaemon && (heedless || a.interruptsAtOnce(call)) && a.interruptTurn(call):
	case a.session.Headless && !call.InDaemon:
		if heedless {
			interrupt(call.Owner)
		}
	case heedless && a.mustClose(call):
		if call.Hold(scriptPatience) {
			closeTerminal(call.Owner, v.Text)
		}
	case heedless:
		call.Hold(hook.Timeout)
	case a.mustClose(call):
		notices = append(notices, fmt.Sprintf(willClose, words.Duration(scriptPatience)))
	case a.pausesByDialog(call):
		notices = append(notices, willHoldByDialog)
	case a.Agent == "":
		notices = append(notices, willHold)
	}
	return notices
}

// holdBehindDialog holds a call for as long as a dialog can be shown. It reports whether anybody still awaits the
// answer then.
func (a *adapter) holdBehindDialog(call *hook.Call) (awaited bool) {
	var hasFailed atomic.Bool
	go func() {
		// After a long hold, the first Esc brings a new call at once. Its dialog must not catch the second.
		a.keepDialogOpen(call, words.Prefix+strings.Join(a.loop.Parting, " "), secondEscTime)
		hasFailed.Store(true)
	}()
	for !hasFailed.Load() {
		if !call.Sleep(hook.WatchInterval) {
			return false
		}
	}
	return true
}

// stopGoal keeps a goal from beginning another turn, and returns what to tell the person.
func (a *adapter) stopGoal(call *hook.Call) []string {
	if a.pauseGoal(call) {
		return []string{goalPaused}
	}
	call.Hold(hook.Timeout)
	return nil
}

// inScript reports whether a script of code mode makes the hook's call.
func (a *adapter) inScript() bool { return strings.HasPrefix(a.Call, scriptTool+"-") }

// mustClose reports whether only the end of the process can keep the model from being called. A server is never
// ended, as it runs other sessions too.
func (a *adapter) mustClose(call *hook.Call) bool {
	return a.inScript() && !a.pausesByDialog(call) && !isServer(proc.Args(call.Owner.PID))
}

// thread is Codex's id of the hook's loop.
func (a *adapter) thread() string { return cmp.Or(a.Agent, a.SessionID) }

// interruptTurn does what Esc does, and reports whether it could. Codex then kills this hook.
func (a *adapter) interruptTurn(call *hook.Call) bool {
	err := tellDaemon("turn/interrupt", object{"threadId": a.thread(), "turnId": a.Turn})
	noteSocketTrouble(call, err)
	return err == nil
}

func noteSocketTrouble(call *hook.Call, err error) {
	if err != nil {
		call.NoteTrouble("codex-socket", "the control socket of Codex's daemon failed: "+err.Error())
	}
}

// pauseGoal reports whether the session has no active goal any more. Goals lie in a database that all of Codex's
// processes share, so a server of the guard's own can stand in for the daemon.
func (a *adapter) pauseGoal(call *hook.Call) bool {
	ctx, cancel := context.WithTimeout(context.Background(), controlTimeout)
	defer cancel()
	var server *appServer
	var err error
	if call.InDaemon {
		server, err = dialDaemon(ctx)
		noteSocketTrouble(call, err)
	}
	if server == nil {
		server, err = startServer(appServerCommand(ctx, programOf(call.Owner)))
	}
	if err == nil {
		defer server.close()
		err = server.pauseGoal(a.SessionID)
	}
	if err != nil {
		call.NoteTrouble("codex-goal", "a goal in Codex could not be paused, so its turn was held")
	}
	return err == nil
}

func (s *appServer) pauseGoal(thread string) error {
	result, err := s.call("thread/goal/get", object{"threadId": thread})
	if err == nil && text(result, "goal", "status") == goalActive {
		_, err = s.call("thread/goal/set", object{"threadId": thread, "status": "paused"})
	}
	return err
}

// programOf returns the command of the Codex that runs the hook, which need not be on the PATH.
func programOf(owner proc.Info) string {
	if args := proc.Args(owner.PID); isCodex(owner) && len(args) > 0 {
		return cmp.Or(args[0], name)
	}
	return name
}

func isCodex(owner proc.Info) bool {
	return strings.HasPrefix(owner.Name, name) && proc.Alive(owner.Process)
}

// interrupt does what Ctrl-C does to `codex exec`: it ends the turn, and leaves the session fit to be resumed.
func interrupt(owner proc.Info) {
	if isCodex(owner) {
		proc.Interrupt(owner.Process)
	}
}

// plainScreen turns off the alternate screen, reports of the mouse and of focus, bracketed paste and extended keys,
// and shows the cursor.
const plainScreen = "\x1b[<u\x1b[?1049l\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?25h"

// closeTerminal ends Codex's terminal interface. A signal does not let it tidy its screen, so that is done here,
// where the system shows which terminal it has.
func closeTerminal(owner proc.Info, why string) {
	screen, err := proc.OpenTerminal(owner.PID)
	interrupt(owner)
	if err == nil {
		_, _ = fmt.Fprintf(screen, "%s\r\n%s Codex was closed, and `codex resume` reopens the session.\r\n", plainScreen, why)
		_ = screen.Close()
	}
}
