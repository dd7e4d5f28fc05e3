// Package bridge speaks JSON Lines with a shim, which runs inside a harness. docs/bridge.md describes the protocol.
package bridge

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

const (
	// Version is the protocol's.
	Version = 1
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

	// mutex is held for all but the wait for a line, during which the batch's timer may fire.
	mutex  sync.Mutex
	loaded time.Time
	batch  batch
	// alerts go with the next replies.
	alerts []*Alert
	out    *json.Encoder
	// outErr is the first failure to write a reply.
	outErr error
}

// Alert is a notification for the terminal of a person who may be away.
type Alert struct {
	Kind  guard.AlertKind `json:"kind"`
	Title string          `json:"title"`
	Text  string          `json:"text"`
}

// Raise has the shim raise a notification.
func (b *Bridge) Raise(alert Alert) { b.alerts = append(b.alerts, &alert) }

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
	// SlackMS is that of the gate's last verdict, from a shim that goes on sending while it awaits a reply.
	SlackMS int64 `json:"slack_ms"`
	// OffersDir means that the shim has left out the call's folder, and sends the gate again with it if it is wanted.
	OffersDir bool `json:"offers_cwd"`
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
	// WantsDir takes up an event's OffersDir. The event has not been decided.
	WantsDir bool `json:"wants_cwd,omitempty"`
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
	b.out = json.NewEncoder(out)
	b.out.SetEscapeHTML(false)
	for {
		line, whole, readErr := readLine(reader)
		large := len(line) > largeLine
		b.mutex.Lock()
		b.take(line, whole)
		if large || readErr != nil {
			b.flush()
		} else if !hasLine(reader) {
			b.flushWhenDue()
		}
		err := cmp.Or(b.outErr, readErr)
		b.mutex.Unlock()
		if large {
			debug.FreeOSMemory()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// take answers a line, or adds its event to the batch.
func (b *Bridge) take(line []byte, whole bool) {
	if len(line) == 0 {
		return
	}
	if !whole {
		problem := fmt.Sprintf("an event of over %d MiB was let through unchecked", engine.EventLimit>>20)
		b.Engine.NoteTrouble("large-event", problem)
		b.reject(line, problem)
		return
	}
	var r request
	err := json.Unmarshal(line, &r)
	if err == nil {
		err = r.Validate()
	}
	if err != nil {
		b.Engine.NoteTrouble("malformed-event", "a malformed event from "+b.Caller.Harness+" was let through unchecked")
		b.reject(line, "a malformed event was let through: "+err.Error())
		return
	}
	if b.Engine.FollowRun(b.Caller) || time.Since(b.loaded) > settingsLife {
		b.Engine.Config = b.Settings()
		b.loaded = time.Now()
	}
	b.Translate(&r.Event)
	r.NoReply = r.ID == nil
	switch {
	case r.NoReply:
		b.add(&r)
	case r.OffersDir && b.Engine.Run != nil:
		b.flush()
		b.send(r.ID, Reply{Verdict: guard.Verdict{Action: guard.Wait}, WantsDir: true})
	case r.Kind == guard.Command && !isOrder(r.Text):
		b.flush()
		b.send(r.ID, b.report(&r.Event))
	case r.Kind == guard.Command && b.Engine.Config.Mode == guard.Off:
		b.flush()
		b.send(r.ID, refusal("The guard is turned off in the settings."))
	default:
		b.add(&r)
	}
}

func isOrder(command string) bool {
	args := strings.Fields(command)
	return len(args) > 0 && guard.IsOrder(args[0])
}

// reject lets through a line that cannot be decided, under its id if that much of it can be read.
func (b *Bridge) reject(line []byte, problem string) {
	b.flush()
	reply := Reply{Verdict: guard.Verdict{Action: guard.Allow}, Error: problem}
	if id := []byte(gjson.GetBytes(line, "id").Raw); json.Valid(id) {
		reply.ID = id
	}
	b.write(reply)
}

// send writes the reply to an event, with the next alert.
func (b *Bridge) send(id json.RawMessage, reply Reply) {
	reply.ID = id
	if len(b.alerts) > 0 {
		reply.Notify = b.alerts[0]
		b.alerts = b.alerts[1:]
	}
	b.write(reply)
}

func (b *Bridge) write(reply Reply) { b.outErr = cmp.Or(b.outErr, b.out.Encode(reply)) }

// reply completes a verdict. The bell's stamp is from before its transaction.
func (b *Bridge) reply(event *guard.Event, verdict guard.Verdict, bell int64) Reply {
	reply := Reply{Verdict: verdict}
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
	if event.Kind == guard.SessionStart && b.Engine.Config.Mode != guard.Off {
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

func (b *Bridge) report(event *guard.Event) Reply {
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
