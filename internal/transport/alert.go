package transport

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/notify"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/transport/bridge"
	"agent-guard/internal/words"
)

// Message is an alert on its way to the NOTIFY command.
type Message struct {
	Kind    guard.AlertKind
	Text    string
	Session names.Session
}

// notifyTrouble is the kind of trouble that a failed NOTIFY command leaves for `doctor`.
const notifyTrouble = "notify"

// sendAlerts has the engine's alerts go to the NOTIFY command, and to a function that reaches the terminal.
func sendAlerts(e *engine.Engine, caller engine.Caller, toTerminal func(bridge.Alert)) {
	e.Alert = func(session string, alert guard.Alert) {
		if alert.ToCommand && e.Config.Notify != "" {
			about := names.Session{Harness: caller.Harness, ID: session, Process: caller.Process}
			if err := notifyLater(Message{alert.Kind, alert.Text, about}); err != nil {
				e.NoteTrouble(notifyTrouble, "your notify command could not be started: "+err.Error())
			}
		}
		if alert.ToTerminal {
			// A gate waits for this, so it does without the title, which takes a search of the harness's files.
			title := "agent-guard"
			if folder := names.Of(names.Session{Harness: caller.Harness, Process: caller.Process}).Folder; folder != "" {
				title += " in " + folder
			}
			toTerminal(bridge.Alert{Kind: alert.Kind, Title: title, Text: textfile.Cut(alert.Text, notify.TerminalWidth)})
		}
	}
}

// notifyLater leaves the command to a process of its own, which outlives a hook and holds up no call.
func notifyLater(m Message) error {
	cmd := ownCommand("notify")
	input, err := cmd.StdinPipe()
	if err == nil {
		err = startDetached(cmd)
	}
	if err != nil {
		return err
	}
	// A message is far smaller than a pipe's buffer, so the write does not wait for its reader.
	defer func() { _ = input.Close() }()
	return json.NewEncoder(input).Encode(m)
}

// Notify runs the NOTIFY command to its end, and keeps `doctor` informed of how that went.
func Notify(e *engine.Engine, m Message, output io.Writer) error {
	name := names.Of(m.Session)
	command := notify.Own(string(e.Config.Notify))
	command.Output = output
	command.Variables = []string{"NOTIFY_EVENT=" + string(m.Kind), "NOTIFY_FOLDER=" + name.Path}
	lines := []string{words.Prefix + m.Text}
	if m.Session.ID != "" {
		lines = []string{words.Prefix + name.String(), m.Text}
	}
	err := command.Run(context.Background(), lines)
	if err != nil {
		e.NoteTrouble(notifyTrouble, "your notify command failed: "+err.Error()+"; `agent-guard config test-notify` tries it")
	} else {
		e.ClearTrouble(notifyTrouble)
	}
	return err
}

func ownCommand(name string) *exec.Cmd {
	self, _ := os.Executable()
	return exec.Command(self, name)
}

func startDetached(cmd *exec.Cmd) error {
	proc.Detach(cmd)
	err := cmd.Start()
	if err == nil {
		go func() { _ = cmd.Wait() }()
	}
	return err
}
