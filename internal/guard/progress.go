package guard

import "time"

// grade says how much a response or a prompt has brought.
type grade int

const (
	// repeats: nothing that the loop has not had before.
	repeats grade = iota
	// drifts: only failures, or only other numbers, ids, hashes and temporary names.
	drifts
	isNew
)

// Progress follows whether a loop's responses still bring anything new.
type Progress struct {
	// Memory is the loop's latest calls with their outputs, and Outlines is the same by their outlines.
	Memory   memory `json:"memory,omitempty"`
	Outlines memory `json:"outlines,omitempty"`
	// Repeated is the part of Memory that the present stall has repeated.
	Repeated memory `json:"repeated,omitempty"`
	// Prompts is the latest prompts that no person typed, by outline and fingerprint.
	Prompts memory `json:"prompts,omitempty"`

	LatestResponse
	// RepeatedAt is when a response last made a call that resembles an earlier one.
	RepeatedAt time.Time `json:"repeated_at,omitzero"`

	Stall
	Drift Drift `json:"drift,omitzero"`
	// AllRefused counts responses in a row.
	AllRefused int64 `json:"all_refused,omitempty"`

	// Scheduled and Headless say what began this turn.
	Scheduled bool `json:"scheduled,omitempty"`
	Headless  bool `json:"headless,omitempty"`
	// Excused means that this turn is the one an hour that is judged without the turns before it.
	Excused bool `json:"excused,omitempty"`
	// Host is the process that was given the last headless prompt.
	Host *Process `json:"host,omitempty"`

	// Answered means that the last response made no call. If the turn goes on all the same, it was Reopened.
	Answered bool `json:"answered,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
}

// LatestResponse is what a response's calls have brought so far.
type LatestResponse struct {
	// Open means that it has not been graded yet.
	Open    bool `json:"open,omitempty"`
	Calls   int  `json:"calls,omitempty"`
	Refused int  `json:"refused,omitempty"`
	Failed  int  `json:"failed,omitempty"`
	// Differs means that a call with its result is not in Memory, and NewOutline that it is not in Outlines either.
	Differs    bool `json:"new,omitempty"`
	NewOutline bool `json:"new_outline,omitempty"`
	// HasNews means that something new has come from outside meanwhile.
	HasNews bool `json:"has_news,omitempty"`
	// Waited means that a call was a long wait.
	Waited bool `json:"waited,omitempty"`
	// Paced means that one of its calls has set RepeatedAt.
	Paced bool `json:"paced,omitempty"`
}

// Row is responses in a row that were not new.
type Row struct {
	Length int64 `json:"stalled,omitempty"`
	// Waits is how many of them were long waits.
	Waits int64 `json:"waits,omitempty"`
	// InTurn is how many of those that count lie in this turn.
	InTurn int64   `json:"in_turn,omitempty"`
	USD    float64 `json:"stalled_usd,omitempty"`
}

// Stall is the row of responses that repeat. Progress embeds it, since its fields are stored at that level.
type Stall = Row

// Drift is the row of responses that drift or repeat.
type Drift struct {
	Row
	// Drifts counts the responses and prompts in it that drifted.
	Drifts int64 `json:"drifts,omitempty"`
	// Failing is how many more of its responses had every call fail than had one succeed.
	Failing int64 `json:"failing,omitempty"`
}

const (
	// longWait is how long a call must run to be a wait, which is the cheap way to poll.
	longWait = 240 * time.Second
	// waitAllowance is what a row may cost, in dollars, before its long waits count.
	waitAllowance = 5.0
)

func (r *Row) extend(waited bool) {
	r.Length++
	if waited {
		r.Waits++
	}
	if !waited || r.USD >= waitAllowance {
		r.InTurn++
	}
}

// counted is the row's length for the rules.
func (r *Row) counted() int64 {
	if r.USD < waitAllowance {
		return r.Length - r.Waits
	}
	return r.Length
}

func (r *LatestResponse) allFailed() bool { return r.Calls > 0 && r.Failed+r.Refused >= r.Calls }

func (r *LatestResponse) grade() grade {
	switch {
	case r.HasNews, r.Differs && r.NewOutline && !r.allFailed():
		return isNew
	case r.Differs:
		return drifts
	}
	return repeats
}

func (p *Progress) rows() [2]*Row { return [2]*Row{&p.Stall, &p.Drift.Row} }

// charge takes in what a response has cost.
func (p *Progress) charge(usd float64) {
	for _, row := range p.rows() {
		row.USD += usd
	}
}

func (p *Progress) beginResponse() {
	p.Reopened = p.Reopened || p.Answered
	p.LatestResponse = LatestResponse{Open: true}
}

// learnResult takes in the result of a call.
func (d *decision) learnResult(call *Call) {
	p := &d.loop.Progress
	e := d.event
	// A command that writes new content has done so, even if the tests that it goes on to run then fail.
	wrote := call.Traits.has(WritesAndRunsOn) && !e.Traits.has(denied) && !p.Memory.knows(call.Fingerprint)
	if e.Failed && !wrote {
		p.Failed++
	}
	if d.now.Sub(call.At) >= longWait && !call.Traits.has(startsAgent) {
		p.Waited = true
	}
	if !p.Memory.learn(call.Fingerprint, e.Fingerprint) {
		p.Repeated.learn(call.Fingerprint, e.Fingerprint)
		return
	}
	p.Differs = true
	if p.Outlines.learn(call.Traits.Outline, e.Traits.Outline) {
		p.NewOutline = true
	}
}

// closeResponse grades the loop's last response, now that its calls have their results.
func (d *decision) closeResponse() {
	p := &d.loop.Progress
	if !p.Open {
		return
	}
	p.Open = false
	p.Answered = p.Calls == 0
	if p.Calls > 0 && p.Refused >= p.Calls {
		p.AllRefused++
	} else if p.Calls > 0 {
		p.AllRefused = 0
	}
	if p.allFailed() {
		p.Drift.Failing++
	} else if p.Calls > 0 {
		p.Drift.Failing--
	}
	for _, row := range p.rows() {
		row.extend(p.Waited)
	}
	p.endRows(p.grade())
}

// endRows ends the rows that something of this grade does not belong to.
func (p *Progress) endRows(g grade) {
	if g == repeats {
		return
	}
	p.Stall = Stall{}
	p.Repeated = nil
	p.Drift.Drifts++
	if g == isNew {
		p.Drift = Drift{}
	}
}

// takeNews takes in something from outside the loop. A response that is under way shares its grade.
func (p *Progress) takeNews(g grade) {
	p.Differs = p.Differs || g != repeats
	p.HasNews = p.HasNews || g == isNew
	p.endRows(g)
}

// forgetCompacted makes new again what a compaction has taken from the model. What it is just repeating stays old,
// or a slow poll in a large conversation would never stall.
func (p *Progress) forgetCompacted() {
	p.Memory = append(memory(nil), p.Repeated...)
	p.Outlines = nil
}

// forgetEnded saves the room of an ended session's memories, unless a script may send it the same prompt again.
func (p *Progress) forgetEnded() {
	if p.Host == nil {
		p.Memory = nil
		p.Outlines = nil
		p.Repeated = nil
		p.Prompts = nil
	}
}

// restartCounts begins the loop's counts of repeats, drift, refusals and failures again.
func (l *Loop) restartCounts() {
	l.Progress.endRows(isNew)
	l.restartFailures()
}

func (l *Loop) restartFailures() {
	l.Progress.AllRefused = 0
	l.Failure = Failure{}
}
