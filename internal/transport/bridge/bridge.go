// Package bridge speaks JSON Lines with a shim, which runs inside a harness. docs/bridge.md describes the protocol.
package bridge

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

const (
	// Version is the protocol's.
	Version = 1
	// batchLimit bounds how long one transaction holds the lock.
	batchLimit = 64
	// unsavedLimit bounds the reports that are kept while the state cannot be written.
	unsavedLimit = 1024
	// largeLine is the size from which a line's memory is given back at once.
	largeLine = 1 << 20
	// settingsLife is how soon a changed configuration file takes effect.
	settingsLife = 2 * time.Second
)

// Bridge serves one harness process.
type Bridge struct {
	Engine *engine.Engine
	Caller engine.Caller
	// Translate completes an event with what only its harness's package knows.
	Translate func(*guard.Event)
	// Settings reads the configuration afresh.
	Settings func() *config.Config
	// Report answers the commands that are no orders. Its notices are for the person alone.
	Report func(Command) (text string, notices []string, err error)
	// View answers a command that has an input, which asks for a frame of the live view.
	View func(Command, json.RawMessage) (frame any, err error)
	// Greeting returns what a person should know when they open a session.
	Greeting func() []string

	loaded time.Time
	// undecided is the events that want no reply. They share a transaction with what has arrived behind them.
	undecided []*guard.Event
	// unsaved is the reports whose transaction failed.
	unsaved []*guard.Event
	// alert goes with the next reply.
	alert *Alert
}

// Alert is a notification for the terminal of a person who may be away.
type Alert struct {
	Kind  guard.AlertKind `json:"kind"`
	Title string          `json:"title"`
	Text  string          `json:"text"`
}

// Raise has the shim raise a notification.
func (b *Bridge) Raise(alert Alert) { b.alert = &alert }

// Command is a use of /agent-guard.
type Command struct {
	// Text is what followed its name.
	Text    string
	Session string
	// ByPerson means that a person typed it at a terminal. What it changes may then outlast the session.
	ByPerson bool
	// Private means that that person alone reads the answer, which may then name other sessions.
	Private bool
	// MidTurn means that each line of the answer is shown behind the guard's name.
	MidTurn bool
}

type request struct {
	// ID is absent from an event that wants no reply.
	ID json.RawMessage `json:"id"`
	guard.Event
}

// Reply is a line from the bridge.
type Reply struct {
	ID json.RawMessage `json:"id,omitempty"`
	guard.Verdict
	// Frame answers a request for one.
	Frame any `json:"frame,omitempty"`
	// Notify is the Alert of this event, or of an earlier one that wanted no reply.
	Notify *Alert `json:"alert,omitempty"`
	// Sleep is the arguments with which `agent-guard` sleeps until it is worth asking again.
	Sleep []string `json:"sleep,omitempty"`
	// ProcessKey and Protocol answer a start.
	ProcessKey string `json:"mark,omitempty"`
	Protocol   int    `json:"protocol,omitempty"`
	// Error says what was wrong with the event, and Unguarded what is wrong with the guard.
	Error     string `json:"error,omitempty"`
	Unguarded string `json:"unguarded,omitempty"`
}

// Serve answers events until the input ends.
func (b *Bridge) Serve(in io.Reader, out io.Writer) error {
	b.loaded = time.Now()
	reader := bufio.NewReaderSize(in, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for {
		line, whole, readErr := readLine(reader)
		large := len(line) > largeLine
		if reply := b.answer(line, whole); reply.ID != nil || reply.Error != "" {
			if err := encoder.Encode(reply); err != nil {
				return err
			}
		}
		if large {
			debug.FreeOSMemory()
		}
		if reader.Buffered() == 0 || len(b.undecided) >= batchLimit {
			b.flush()
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (b *Bridge) answer(line []byte, whole bool) Reply {
	if len(line) == 0 {
		return Reply{}
	}
	if !whole {
		problem := fmt.Sprintf("an event of over %d MiB was let through unchecked", engine.EventLimit>>20)
		b.Engine.NoteTrouble("large-event", problem)
		return rejected(line, problem)
	}
	var r request
	err := json.Unmarshal(line, &r)
	if err == nil {
		err = r.Validate()
	}
	if err != nil {
		b.Engine.NoteTrouble("malformed-event", "a malformed event from "+b.Caller.Harness+" was let through unchecked")
		return rejected(line, "a malformed event was let through: "+err.Error())
	}
	if b.Engine.FollowRun(b.Caller) || time.Since(b.loaded) > settingsLife {
		b.Engine.Config = b.Settings()
		b.loaded = time.Now()
	}
	b.Translate(&r.Event)
	if r.ID == nil {
		r.NoReply = true
		b.undecided = append(b.undecided, &r.Event)
		return Reply{}
	}
	reply := b.reply(&r.Event)
	reply.ID = r.ID
	reply.Notify = b.alert
	b.alert = nil
	return reply
}

// rejected lets through a line that cannot be decided, under its id if that much of it can be read.
func rejected(line []byte, problem string) Reply {
	reply := Reply{Verdict: guard.Verdict{Action: guard.Allow}, Error: problem}
	if id := []byte(gjson.GetBytes(line, "id").Raw); json.Valid(id) {
		reply.ID = id
	}
	return reply
}

func (b *Bridge) reply(event *guard.Event) (reply Reply) {
	off := b.Engine.Config.Mode == guard.Off
	if event.Kind == guard.Command {
		args := strings.Fields(event.Text)
		if len(args) == 0 || !guard.IsOrder(args[0]) {
			return b.report(event)
		}
		if off {
			return refusal("The guard is turned off in the settings.")
		}
	}
	bell := b.Engine.Bell()
	b.undecided = append(b.undecided, event)
	verdicts, err := b.decide()
	if err == nil {
		reply.Verdict = verdicts[len(verdicts)-1]
	} else {
		reply.Verdict = b.Engine.Unjudged(event, err)
		reply.Unguarded = err.Error()
	}
	reply.Notices = append(reply.Notices, b.Engine.TakeNotices()...)
	if reply.Raise != nil {
		b.loaded = time.Time{}
	}
	if reply.Undisturbed {
		bell = engine.NoBell
	}
	if reply.RetryMS > 0 {
		reply.Sleep = []string{"sleep", strconv.FormatInt(reply.RetryMS, 10), strconv.FormatInt(bell, 10)}
	}
	if event.Kind == guard.SessionStart && !off {
		b.greet(&reply, event)
	}
	return reply
}

func refusal(text string) Reply {
	return Reply{Verdict: guard.Verdict{Action: guard.Refuse, Text: text}}
}

func (b *Bridge) greet(reply *Reply, start *guard.Event) {
	reply.ProcessKey = b.Caller.Process.Key()
	reply.Protocol = Version
	if start.Attended && start.Previous == "" {
		reply.Notices = append(reply.Notices, b.Greeting()...)
	}
}

// decide decides the undecided events in one transaction. If that fails, the reports among them are kept for the
// next, so that their spend is counted late and not never.
func (b *Bridge) decide() ([]guard.Verdict, error) {
	events := slices.Concat(b.unsaved, b.undecided)
	b.undecided = nil
	b.unsaved = nil
	verdicts, err := b.Engine.Handle(b.Caller, events...)
	if err == nil || errors.Is(err, engine.ErrFault) {
		return verdicts, err
	}
	for _, event := range events[max(0, len(events)-unsavedLimit):] {
		if event.Prepared && event.Kind.IsReport() {
			event.NoReply = true
			event.Text = ""
			b.unsaved = append(b.unsaved, event)
		}
	}
	return nil, err
}

// flush decides the events that want no reply. An error shows in the next reply, which meets it too.
func (b *Bridge) flush() {
	if len(b.undecided) > 0 {
		_, _ = b.decide()
	}
}

func (b *Bridge) report(event *guard.Event) Reply {
	b.flush()
	command := Command{
		Text:     event.Text,
		MidTurn:  event.MidTurn,
		Session:  b.Engine.SessionID(b.Caller, event.Session),
		ByPerson: event.Origin == guard.FromPerson && event.Attended && !b.Engine.Encloses(b.Caller),
	}
	command.Private = command.ByPerson && event.Can.Private
	if event.Input != nil {
		frame, err := b.View(command, event.Input)
		if err != nil {
			return refusal(err.Error())
		}
		return Reply{Verdict: guard.Verdict{Action: guard.Allow}, Frame: frame}
	}
	text, notices, err := b.Report(command)
	// The command may have changed a setting.
	b.loaded = time.Time{}
	if err != nil {
		return refusal(err.Error())
	}
	return Reply{Verdict: guard.Verdict{Action: guard.Allow, Text: text, Notices: notices}}
}
