package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agent-guard/internal/guard/scope"
)

// Kind says what an event reports.
type Kind string

// Gates come before spend, and their verdict must be awaited.
const (
	PromptGate  Kind = "prompt"
	AgentGate   Kind = "agent"
	ToolGate    Kind = "tool"
	RequestGate Kind = "request"
	CompactGate Kind = "compact"
)

// The other events report what has happened.
const (
	SessionStart  Kind = "start"
	SessionEnd    Kind = "end"
	AgentsPlanned Kind = "planned"
	AgentStarted  Kind = "started"
	ToolResult    Kind = "result"
	Response      Kind = "response"
	Compacted     Kind = "compacted"
	TurnEnd       Kind = "turn-end"
	Answered      Kind = "answer"
	Cancelled     Kind = "cancel"
	Tick          Kind = "tick"
	Command       Kind = "command"
)

// IsGate reports whether the event comes before spend, and asks whether that may go ahead.
func (k Kind) IsGate() bool {
	return k == PromptGate || k == AgentGate || k == ToolGate || k == RequestGate || k == CompactGate
}

// IsReport reports whether the event tells of something that has happened, and that stays true if it is decided late.
func (k Kind) IsReport() bool { return !k.IsGate() && k != Tick && k != Command }

// Origin says where a prompt or a command comes from.
type Origin string

// The origins. Only FromPerson is ever asked a question.
const (
	FromPerson       Origin = "person"
	FromHeadless     Origin = "headless"
	FromSchedule     Origin = "schedule"
	FromNotification Origin = "notification"
	FromContinuation Origin = "continuation"
	FromElsewhere    Origin = "other"
)

// Event is one thing that a harness is about to do, or has done. docs/bridge.md says which kind has which fields.
type Event struct {
	Kind    Kind   `json:"kind"`
	Session string `json:"session"`
	// Loop is the agent in which the event happens. It is empty in the main loop.
	Loop     string `json:"loop,omitempty"`
	Attended bool   `json:"attended,omitempty"`
	// Ticket names one event at a gate, however often it is sent. A tool call's id is its ticket.
	Ticket string `json:"ticket,omitempty"`

	Origin Origin `json:"origin,omitempty"`
	// Text is a prompt, a command's arguments, a call's output or a typed answer.
	Text string `json:"text,omitempty"`
	// Slash is the name of the slash command that a prompt runs.
	Slash   string `json:"slash,omitempty"`
	MidTurn bool   `json:"mid_turn,omitempty"`
	// Context is the size of the conversation, where the harness knows it better than the last response.
	Context int64 `json:"context,omitempty"`

	// Agent is the agent that is resumed, or that has started.
	Agent    string `json:"agent,omitempty"`
	Model    string `json:"model,omitempty"`
	Teammate bool   `json:"teammate,omitempty"`
	// Call is the tool call that starts an agent.
	Call string `json:"call,omitempty"`
	// Workflow marks an agent that a script starts. More may follow that nobody knows of yet.
	Workflow bool `json:"workflow,omitempty"`
	// Models is the models of all the agents that a response has called for, in order.
	Models []string `json:"models,omitempty"`
	// HidesQueue means that the harness will show those agents as running, and can say nothing once they wait.
	HidesQueue bool      `json:"-"`
	Can        Abilities `json:"can,omitzero"`

	Tool  string          `json:"tool,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// InferResponse means that the adapter reports no requests, so the core must guess which calls share a response.
	InferResponse bool `json:"unplaced,omitempty"`
	// Label names the argument that only describes the call, if there is one.
	Label string `json:"label,omitempty"`
	// Schedules marks a call that sets up a wake-up or a schedule.
	Schedules bool `json:"schedules,omitempty"`
	// AsksPerson marks a call that puts a question or a plan to the person, and succeeds only if they respond.
	AsksPerson bool `json:"asks_person,omitempty"`
	// StartsAgent marks a call that starts an agent.
	StartsAgent bool `json:"-"`
	// EndsWork marks a call that ends a goal or an agent, which a stop does not refuse.
	EndsWork bool `json:"-"`
	// Writes is the files that an edit tool would change.
	Writes []string `json:"writes,omitempty"`
	// Shell is the command that a shell tool would run.
	Shell string `json:"shell,omitempty"`
	// Dir is the folder against which the call's paths are relative.
	Dir    string `json:"cwd,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Ran means that the call with this ticket is known to have begun. If it carried a question, that is the yes.
	Ran bool `json:"-"`

	Usage   *Usage   `json:"usage,omitempty"`
	Windows []Window `json:"windows,omitempty"`
	// At is when a response came, if the adapter learns of it much later.
	At time.Time `json:"-"`
	// Continues means that Usage is more of the last response, which was reported before it was whole.
	Continues bool `json:"continues,omitempty"`
	// TotalUSD is the harness's own figure for all that the session has cost.
	TotalUSD     *float64 `json:"total_usd,omitempty"`
	CacheSeconds int64    `json:"cache_seconds,omitempty"`
	LockedOut    bool     `json:"locked_out,omitempty"`
	// PricedAsClaude means that TotalUSD counts any model at the prices of a Claude model, even a local one.
	PricedAsClaude bool `json:"-"`
	// Automatic marks a compaction that nobody asked for.
	Automatic bool `json:"automatic,omitempty"`

	// Previous is, at a start, the session that this one replaces in the same process.
	Previous string `json:"previous,omitempty"`

	Choice Choice `json:"choice,omitempty"`
	// Open is, in a tick, every agent, ticket and question that the adapter still has in hand.
	Open []string `json:"open,omitempty"`

	// NoReply means that nobody reads the verdict, so notes are kept for a later one.
	NoReply bool `json:"-"`
	// Waiter is the process that sits out a gate's wait, if that is not the harness itself. The wait ends with it.
	Waiter Process `json:"-"`

	// The engine fills in the rest, once, and sets Prepared.
	Prepared bool   `json:"-"`
	Source   Source `json:"-"`
	Price    Price  `json:"-"`
	// Changes means that the call writes files, and Targets is which. Only a job's run looks for those.
	Changes bool           `json:"-"`
	Targets []scope.Target `json:"-"`
	// Fingerprint is the fingerprint of the call, the output or the prompt: see Digest.
	Fingerprint uint32 `json:"-"`
	// Traits is the rest of what tells whether it is progress.
	Traits Traits `json:"-"`
}

// Abilities is what the adapter can carry out at this gate, beyond the actions that every adapter knows.
type Abilities struct {
	// Switch: start this agent on another model.
	Switch bool `json:"switch,omitempty"`
	// Compact: compact this loop before its next request.
	Compact bool `json:"compact,omitempty"`
	// Close: close a dialog that it has opened.
	Close bool `json:"close,omitempty"`
	// Show: put the text of a main loop's stop before a person who is there, so that no notice need repeat it.
	Show bool `json:"show,omitempty"`
	// Private: at a command, show its output to the person and never to a model.
	Private bool `json:"private,omitempty"`
	// Hold: though requests are only reported, keep the loop's next one back by holding the call that brings the news.
	Hold bool `json:"-"`
	// Ask: under Lacks.Answers, have the harness show this call and a question, and run the call only after a yes.
	Ask bool `json:"-"`
}

// Source is the harness process that sends events.
type Source struct {
	Harness string
	// Account is the same for the sessions that share plan windows.
	Account string
	Process Process
	// HasAPIKey means that the process was given an API key, so its work is metered.
	HasAPIKey bool
	Lacks     Lacks
	// Run names the job's run of which the process is a part, if any. All its sessions share one budget.
	Run string
	// RunHasBudget means that the job sets BUDGET_USD itself, which then holds on a plan too.
	RunHasBudget bool
}

// Price is what the price list makes of a response. A gate that names a model has only Known.
type Price struct {
	USD   float64
	Known bool
	// Own means that the user set this price, which then outranks the harness's figure.
	Own bool
	// Guess means that the list has only a model with a similar name.
	Guess bool
}

// Window is how full one of a plan's usage windows is.
type Window struct {
	Kind     string    `json:"kind"`
	Percent  float64   `json:"percent"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// Model, if set, is the only model that the window holds.
	Model string `json:"model,omitempty"`
}

// The windows that some rule treats specially. Other kinds are judged by how full they are.
const (
	FiveHour = "five_hour"
	Weekly   = "seven_day"
)

// nameLimit bounds the names that are stored as they come.
const nameLimit = 256

// windowsLimit bounds how many windows one response may report.
const windowsLimit = 16

// modelsLimit bounds how many agents one response may call for.
const modelsLimit = 4096

// Validate names what makes an event unusable.
func (e *Event) Validate() error {
	needsTicket := e.Kind.IsGate() || e.Kind == ToolResult || e.Kind == Answered || e.Kind == Cancelled
	switch u := e.Usage; {
	case handlers[e.Kind] == nil:
		return fmt.Errorf("the kind %.40q is unknown", e.Kind)
	case e.Session == "":
		return errors.New(`"session" is missing`)
	case e.Ticket == "" && needsTicket:
		return fmt.Errorf(`"ticket" is missing, which the kind %q needs`, e.Kind)
	case max(len(e.Session), len(e.Tool), len(e.Model)) > nameLimit:
		return fmt.Errorf(`"session", "tool" or "model" is longer than %d bytes`, nameLimit)
	case len(e.Windows) > windowsLimit:
		return fmt.Errorf(`"windows" holds more than %d`, windowsLimit)
	case len(e.Models) > modelsLimit || slices.ContainsFunc(e.Models, func(m string) bool { return len(m) > nameLimit }):
		return fmt.Errorf(`"models" holds more than %d, or one that is longer than %d bytes`, modelsLimit, nameLimit)
	case u != nil && min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.CacheWriteHour) < 0:
		return errors.New(`"usage" holds a negative count`)
	}
	return nil
}
