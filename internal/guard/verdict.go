package guard

import (
	"slices"
	"time"
)

// Action is what a rule does.
type Action string

// The actions. An adapter never sees Note or WindDown, which to it are Allow with a note, or Park, which is Wait.
const (
	Allow    Action = "allow"
	Note     Action = "note"
	Wait     Action = "wait"
	Park     Action = "park"
	Ask      Action = "ask"
	Compact  Action = "compact"
	Refuse   Action = "refuse"
	Drop     Action = "drop"
	WindDown Action = "wind-down"
	Stop     Action = "stop"
)

var byStrength = []Action{Allow, Note, Wait, Park, Ask, Compact, Refuse, Drop, WindDown, Stop}

func (a Action) strength() int { return slices.Index(byStrength, a) }

// Verdict is the answer to an event.
type Verdict struct {
	Action Action `json:"action"`
	// Text goes with the action: a refusal, the reason for a drop, the line that answers a stopped loop.
	Text string `json:"text,omitempty"`
	// Note is for the model, beside the prompt or the call's result.
	Note string `json:"note,omitempty"`
	// Notices are for the person alone. Only they say how to lift a limit.
	Notices []string `json:"notices,omitempty"`
	// Question goes with Ask. Under Lacks.Answers it goes with the action of a call that has Can.Ask.
	Question *Question `json:"question,omitempty"`
	// RetryMS is how long to sleep, after Wait and Ask, before asking again with the same ticket.
	RetryMS int64 `json:"retry_ms,omitempty"`
	// SlackMS is how long that poll may then be kept, so that it shares a transaction with others.
	SlackMS int64 `json:"slack_ms,omitempty"`
	// Model is the model on which an agent that is allowed must start, if not its own.
	Model string `json:"model,omitempty"`
	// CompactFirst, beside Allow, means that the loop must be compacted before its next request.
	CompactFirst bool `json:"compact_first,omitempty"`
	// Gather, beside Allow, asks that the agents which the call starts be brought to the gate all at once.
	Gather bool `json:"gather,omitempty"`
	// Failed, beside Stop, means that the loop has handed nothing back, and should end as a failure.
	Failed bool `json:"failed,omitempty"`
	// Moot means that the open dialog must be closed, with no answer.
	Moot bool `json:"moot,omitempty"`
	// Typed says, after a typed answer that no waiting call will take to the model, what to do with its text.
	Typed TypedText `json:"typed,omitempty"`
	// Band is State.Band, for the adapters that show it.
	Band string `json:"band,omitempty"`
	// Meter is State.Meter. Costs answers a tick with State.Costs for what it has open.
	Meter string   `json:"meter,omitempty"`
	Costs []string `json:"costs,omitempty"`
	// Reasons is every rule that tripped, the strongest first.
	Reasons []Reason `json:"reasons,omitempty"`

	// Alert is word of this event for a person who may be away.
	Alert *Alert `json:"-"`
	// Raise is a setting that the person has chosen to have saved.
	Raise *Raise `json:"-"`
	// Records are the journal's new rows.
	Records []Record `json:"-"`
	// Spent is what a response cost, and Events how many events the session's root has seen. A job's ledger takes both.
	Spent  *Spent `json:"-"`
	Events int64  `json:"-"`
	// ExpectedUSD is what the agents that were planned are expected to cost. A replay compares it with what they did.
	ExpectedUSD float64 `json:"-"`
	// Undisturbed, beside Wait, means that no Wake is worth cutting the sleep short.
	Undisturbed bool `json:"-"`
	// Wake means that something that waits may now be able to go on.
	Wake bool `json:"-"`
}

// TypedText is what becomes of an answer that a person typed.
type TypedText string

// The text is sent as the person's prompt, or kept in their input box.
const (
	SendTyped TypedText = "send"
	KeepTyped TypedText = "keep"
)

// Spent is what one response cost.
type Spent struct {
	Tokens int64
	USD    float64
}

// Record is a row of the journal. It holds nothing that a person or a model wrote.
type Record struct {
	Time    time.Time `json:"time,omitzero"`
	Harness string    `json:"harness,omitempty"`
	Session string    `json:"session,omitempty"`
	// What is an action, or one of the What constants.
	What string `json:"what"`
	Rule string `json:"rule,omitempty"`
	// Detail is the choice of an answer or the verb of an override.
	Detail  string  `json:"detail,omitempty"`
	Tool    string  `json:"tool,omitempty"`
	Context string  `json:"context,omitempty"`
	Window  string  `json:"window,omitempty"`
	Percent float64 `json:"percent,omitempty"`
	Refusal int     `json:"refusal,omitempty"`
	// Step is how many requests the loop had sent.
	Step int64 `json:"step,omitempty"`
	// Agent marks what happened in an agent.
	Agent bool `json:"agent,omitempty"`
	// Path is what the scope rule refused. It goes to a job's ledger, and never to the journal.
	Path string `json:"-"`
	// Observed marks a verdict that was not enforced.
	Observed bool `json:"observed,omitempty"`
}

// What the journal records besides actions.
const (
	WhatAnswer   = "answer"
	WhatResume   = "resume"
	WhatOverride = "override"
	WhatCrossing = "crossing"
	WhatLockOut  = "lock-out"
	WhatAlone    = "alone"
	WhatRejoin   = "rejoin"
	WhatUnpriced = "unpriced"
)
