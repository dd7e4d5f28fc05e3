package install

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"agent-guard/internal/sys/platform"
)

// Hooks describes the guard's entries in a harness's JSON file of command hooks. The entries should change as seldom
// as possible: a harness may ask its user to trust each change.
type Hooks struct {
	// Harness is the argument of `agent-guard hook`.
	Harness string
	// Path returns the file, whose "hooks" holds a list for each event.
	Path func() string
	// Blank is what a new file holds before the hooks are added. The default is an empty object.
	Blank string
	// Dialect is the JSON that the harness can read.
	Dialect Dialect

	Events []Event
	// Ungrouped means that an event's list holds hooks. By default it holds groups, each with its own "hooks".
	Ungrouped bool
	// CommandKey names a hook's shell line. The default is "command".
	CommandKey string
	// WindowsKey takes CommandKey's place on Windows, where the line is for PowerShell.
	WindowsKey string
	// WindowsFields are what else a hook needs there to be run by PowerShell.
	WindowsFields map[string]any
	// TimeoutKey names a hook's timeout. The default is "timeout".
	TimeoutKey string
	// TimeoutUnit is the unit of that timeout. The default is a second.
	TimeoutUnit time.Duration
	// Fields, if set, returns further fields for every hook.
	Fields func() map[string]any
	// NamesEvent adds the event's name to the command, for a harness whose payloads lack it.
	NamesEvent bool
}

// Event is one of the harness's events at which the guard is called.
type Event struct {
	Name string
	// Timeout replaces the harness's default. An event at which the guard may hold a loop needs hook.Timeout.
	Timeout time.Duration
	// Warning is the answer that shows the person a message, with %s for the message. If set, it is printed when
	// the guard fails.
	Warning string
	// Matcher narrows the event, in the harness's terms.
	Matcher string
}

// SystemMessage is the Warning of the harnesses that follow Claude Code's format.
const SystemMessage = `{"systemMessage":"%s"}`

const notAnswering = "agent-guard: the guard is not answering, so this session is unguarded. Run agent-guard doctor."

// entry is what the guard adds to one event's list.
type entry struct {
	hook    map[string]any
	grouped bool
	matcher string
}

// item returns the entry as an item of the event's list.
func (e *entry) item() map[string]any {
	if !e.grouped {
		return e.hook
	}
	group := map[string]any{"hooks": []any{e.hook}}
	if e.matcher != "" {
		group["matcher"] = e.matcher
	}
	return group
}

// entries returns the entries that call this binary, by their events' names.
func (h *Hooks) entries(binary string) map[string]*entry {
	entries := map[string]*entry{}
	for _, event := range h.Events {
		entries[event.Name] = &entry{hook: h.hook(binary, event), grouped: !h.Ungrouped, matcher: event.Matcher}
	}
	return entries
}

func (h *Hooks) hook(binary string, event Event) map[string]any {
	arguments := h.Harness
	if h.NamesEvent {
		arguments += " " + event.Name
	}
	fallback := ""
	if event.Warning != "" {
		fallback = fmt.Sprintf(event.Warning, notAnswering)
	}
	hook := map[string]any{"type": "command"}
	if platform.Name == platform.Windows {
		hook[cmp.Or(h.WindowsKey, "command")] = powerShellCommand(binary, arguments, fallback)
		maps.Copy(hook, h.WindowsFields)
	} else {
		hook[cmp.Or(h.CommandKey, "command")] = posixCommand(binary, arguments, fallback)
	}
	if event.Timeout != 0 {
		hook[cmp.Or(h.TimeoutKey, "timeout")] = int64(event.Timeout / cmp.Or(h.TimeoutUnit, time.Second))
	}
	if h.Fields != nil {
		maps.Copy(hook, h.Fields())
	}
	return hook
}
