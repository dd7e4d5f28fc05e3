// Package bridge speaks JSON Lines with a harness's adapter. docs/bridge.md describes the protocol.
package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

const (
	// Version is the protocol's.
	Version = 1
	// EventLimit is the size of the longest line that is decided.
	EventLimit = 64<<20 + 64<<10
	// batchLimit bounds how long one transaction holds the lock.
	batchLimit = 64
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
	// Report answers the commands that only read. Its notices are for the person alone.
	Report func(words []string, session string) (text string, notices []string, err error)
	// Greeting returns what a person should know when they open a session.
	Greeting func() []string

	loaded time.Time
	// told is the events that want no reply. They share a transaction with what has arrived behind them.
	told []*guard.Event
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
	// Sleep is the arguments with which `agent-guard` sleeps until it is worth asking again.
	Sleep []string `json:"sleep,omitempty"`
	// Mark and Protocol answer a start.
	Mark     string `json:"mark,omitempty"`
	Protocol int    `json:"protocol,omitempty"`
	// Error says what was wrong with the event, and Unguarded what is wrong with the guard. Both come with Allow.
	Error     string `json:"error,omitempty"`
	Unguarded string `json:"unguarded,omitempty"`
}

// Serve answers events until the input ends.
func (b *Bridge) Serve(in io.Reader, out io.Writer) error {
	b.loaded = time.Now()
	reader, encoder := bufio.NewReaderSize(in, 64<<10), json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for {
		line, whole, err := readLine(reader)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			large := len(line) > reader.Size()*16
			if reply := b.answer(line, whole); reply.ID != nil || reply.Error != "" {
				if err := encoder.Encode(reply); err != nil {
					return err
				}
			}
			if large {
				debug.FreeOSMemory()
			}
		}
		if reader.Buffered() == 0 || len(b.told) >= batchLimit {
			b.settle()
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine returns the next line, or the start of one that is over the limit.
func readLine(r *bufio.Reader) (line []byte, whole bool, err error) {
	line, err = r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, true, err
	}
	line, whole = bytes.Clone(line), true
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = r.ReadSlice('\n')
		if whole = whole && len(line)+len(more) <= EventLimit; whole {
			line = append(line, more...)
		}
	}
	return line, whole, err
}

func (b *Bridge) answer(line []byte, whole bool) Reply {
	if !whole {
		problem := fmt.Sprintf("an event of over %d MiB was let through unchecked", EventLimit>>20)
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
		b.Engine.Config, b.loaded = b.Settings(), time.Now()
	}
	b.Translate(&r.Event)
	if r.ID == nil {
		b.told = append(b.told, &r.Event)
		return Reply{}
	}
	reply := b.decide(&r.Event)
	reply.ID = r.ID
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

func (b *Bridge) decide(event *guard.Event) (reply Reply) {
	off := b.Engine.Config.Mode == guard.Off
	if event.Kind == guard.Command {
		if words := strings.Fields(event.Text); len(words) == 0 || !guard.IsOrder(words[0]) {
			return b.report(words, event.Session)
		} else if off {
			return Reply{Verdict: guard.Verdict{Action: guard.Refuse, Text: "The guard is turned off in the settings."}}
		}
	}
	bell := b.Engine.Bell()
	verdict, err := b.Engine.Handle(b.Caller, append(b.told, event)...)
	b.told = nil
	reply.Verdict = verdict
	if err != nil {
		reply.Unguarded = err.Error()
	}
	if verdict.RetryMS > 0 {
		reply.Sleep = []string{"sleep", strconv.FormatInt(verdict.RetryMS, 10), strconv.FormatInt(bell, 10)}
	}
	if event.Kind == guard.SessionStart && !off {
		reply.Mark, reply.Protocol = engine.Mark(b.Caller.Process), Version
		if n := len(b.Engine.Config.Problems); n > 0 {
			reply.Notices = append(reply.Notices, words.Count(n, "setting is", "settings are")+" ignored; `agent-guard config` says why.")
		}
		if event.Attended && event.Previous == "" {
			reply.Notices = append(reply.Notices, b.Greeting()...)
		}
	}
	return reply
}

// settle decides the events that want no reply. An error shows in the next reply that meets it too.
func (b *Bridge) settle() {
	if len(b.told) > 0 {
		_, _ = b.Engine.Handle(b.Caller, b.told...)
		b.told = nil
	}
}

func (b *Bridge) report(words []string, session string) Reply {
	b.settle()
	text, notices, err := b.Report(words, session)
	if err != nil {
		return Reply{Verdict: guard.Verdict{Action: guard.Refuse, Text: err.Error()}}
	}
	return Reply{Verdict: guard.Verdict{Action: guard.Allow, Text: text, Notices: notices}}
}
