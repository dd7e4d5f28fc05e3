package codex

import (
	"encoding/json"
	"io"
	"os"
	"strconv"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/sys/proc"
)

// dialog is the arguments of the one call that the guard's MCP server takes. It lists no tool, so no model sees it.
type dialog struct {
	Question guard.Question `json:"question"`
	// Asker is the hook. The dialog is closed when it ends.
	Asker guard.Process `json:"asker"`
}

// pendingDialog is a dialog, with the way to answer the hook that asked.
type pendingDialog struct {
	dialog
	answer func(guard.Choice)
}

// dialogs is the MCP server. It holds no rule and no state of the guard's, and only carries questions and answers.
type dialogs struct {
	out *json.Encoder
	// open is by the id of the request that shows the dialog.
	open   map[string]pendingDialog
	lastID int
	// listen makes this server the one that the hooks of a process without the daemon reach.
	listen func()
}

const (
	// askerPoll is how soon a dialog closes after its hook has ended.
	askerPoll = 200 * time.Millisecond
	// mcpVersion is the first version of the protocol that has dialogs.
	mcpVersion     = "2025-06-18"
	methodNotFound = -32601
	// mainOnly is an extension that Codex offers to the servers of a main conversation, and not to an agent's.
	mainOnly = "codex/connection-lease"
)

// serveDialogs speaks MCP until its input ends.
func serveDialogs(in io.Reader, out io.Writer) error {
	asked := make(chan pendingDialog)
	s := &dialogs{out: json.NewEncoder(out), open: map[string]pendingDialog{}}
	s.listen = func() {
		// If this fails, the hooks find no socket and ask nothing.
		if codex := os.Getppid(); !isServer(proc.Args(codex)) {
			_ = listenForHooks(codex, asked)
		}
	}
	messages := make(chan message)
	ended := make(chan error, 1)
	go func() { ended <- readMessages(in, messages) }()
	for {
		var poll <-chan time.Time
		if len(s.open) > 0 {
			poll = time.After(askerPoll)
		}
		select {
		case m := <-messages:
			s.take(m)
		case d := <-asked:
			s.show(d)
		case <-poll:
			s.closeDialogs(proc.Gone)
		case err := <-ended:
			return err
		}
	}
}

func readMessages(in io.Reader, messages chan<- message) error {
	decoder := json.NewDecoder(in)
	for decoder.More() {
		var m message
		if err := decoder.Decode(&m); err != nil {
			return err
		}
		messages <- m
	}
	return nil
}

func (s *dialogs) take(m message) {
	switch {
	case m.ID == nil:
	case m.Method == "":
		s.finish(string(m.ID), choiceOf(m.Result))
	case m.Method == "initialize":
		if field(m.Params, "capabilities", "extensions", mainOnly) != nil {
			s.listen()
		}
		s.reply(m.ID, object{
			"protocolVersion": mcpVersion,
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": install.ServerName, "version": "1"},
		})
	case m.Method == "ping":
		s.reply(m.ID, object{})
	case m.Method == "tools/list":
		s.reply(m.ID, object{"tools": []object{}})
	case m.Method == "resources/list":
		s.reply(m.ID, object{"resources": []object{}})
	case m.Method == "tools/call":
		d := pendingDialog{answer: func(choice guard.Choice) {
			s.reply(m.ID, object{"content": []object{{"type": "text", "text": choice}}})
		}}
		_ = json.Unmarshal(field(m.Params, "arguments"), &d.dialog)
		s.show(d)
	default:
		s.send(object{"id": m.ID, "error": object{"code": methodNotFound, "message": "no such method"}})
	}
}

// show opens a dialog, in place of any that the same hook has open.
func (s *dialogs) show(d pendingDialog) {
	if len(d.Question.Options) == 0 {
		d.answer(guard.Unavailable)
		return
	}
	s.closeDialogs(d.Asker.Is)
	var options []object
	for _, option := range d.Question.Options {
		options = append(options, object{"const": option.Choice, "title": option.Label})
	}
	choice := object{"type": "string", "title": "Your answer", "oneOf": options}
	form := object{"type": "object", "required": []string{"choice"}, "properties": object{"choice": choice}}
	s.lastID++
	s.open[strconv.Itoa(s.lastID)] = d
	params := object{"message": d.Question.Text, "requestedSchema": form}
	s.send(object{"id": s.lastID, "method": "elicitation/create", "params": params})
}

func choiceOf(result []byte) guard.Choice {
	switch text(result, "action") {
	case "accept":
		return guard.Choice(text(result, "content", "choice"))
	case "decline", "cancel":
		return guard.Dismissed
	}
	return guard.Unavailable
}

// closeDialogs withdraws the dialogs of the hooks that match.
func (s *dialogs) closeDialogs(matches func(asker guard.Process) bool) {
	for id, d := range s.open {
		if matches(d.Asker) {
			s.send(object{"method": "notifications/cancelled", "params": object{"requestId": json.RawMessage(id)}})
			s.finish(id, guard.Dismissed)
		}
	}
}

func (s *dialogs) finish(id string, choice guard.Choice) {
	if d, isOpen := s.open[id]; isOpen {
		delete(s.open, id)
		d.answer(choice)
	}
}

func (s *dialogs) reply(id json.RawMessage, result object) {
	s.send(object{"id": id, "result": result})
}

// send ignores errors: if Codex has gone, the input ends too.
func (s *dialogs) send(m object) {
	m["jsonrpc"] = "2.0"
	_ = s.out.Encode(m)
}
