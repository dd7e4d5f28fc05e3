package guard

import (
	"cmp"
	"time"
)

// Decide applies one event to the state, which it changes in place, and returns the verdict with every reason.
// The event must have passed Validate and Digest.
func Decide(policy *Policy, state State, event *Event, now time.Time) Verdict {
	return new(Decider).Decide(policy, state, event, now)
}

// Decider is Decide for one who makes millions of decisions in a row. It keeps only its room between them.
type Decider struct {
	// FindsRaises has observe mode give each question's reason its Raise, which takes time.
	FindsRaises bool
	room        decision
}

// Decide is the function of that name.
func (r *Decider) Decide(policy *Policy, state State, event *Event, now time.Time) Verdict {
	if policy.Mode == Off {
		return Verdict{Action: Allow}
	}
	d := &r.room
	*d = *newDecision(policy, state, event, now)
	d.findsRaises = r.FindsRaises
	d.arrive()
	handlers[event.Kind](d)
	d.depart()
	return d.verdict
}

// decision is one event on its way to a verdict. State says what each of the sessions is.
type decision struct {
	policy *Policy
	event  *Event
	now    time.Time

	session, original, parent, previous, root, top *Session
	pool                                           *Pool
	machine                                        Machine
	// loop is the one in which the event happens.
	loop *Loop

	// due is what a call that has passed is to be asked about, under Lacks.Answers.
	due []Reason
	// findsRaises is Decider.FindsRaises.
	findsRaises bool

	verdict Verdict
}

func newDecision(policy *Policy, state State, event *Event, now time.Time) *decision {
	return &decision{
		policy:   policy,
		event:    event,
		now:      now,
		session:  state.Session,
		original: cmp.Or(state.Original, state.Session),
		parent:   state.Parent,
		previous: state.Previous,
		root:     state.Root,
		top:      state.Top,
		pool:     state.Pool,
		machine:  state.Machine,
		verdict:  Verdict{Action: Allow},
	}
}

// outside is a decision about a session that no event of its own has brought about.
func (s State) outside(policy *Policy, now time.Time) *decision {
	d := newDecision(policy, s, &Event{Session: s.Session.ID}, now)
	d.root = d.original
	d.loop = s.Session.loop(mainLoop)
	return d
}

var handlers = map[Kind]func(*decision){
	PromptGate:    (*decision).promptGate,
	AgentGate:     (*decision).agentGate,
	ToolGate:      (*decision).toolGate,
	RequestGate:   (*decision).requestGate,
	CompactGate:   (*decision).compactGate,
	SessionStart:  (*decision).takeOverSession,
	SessionEnd:    (*decision).endSession,
	AgentsPlanned: (*decision).agentsPlanned,
	AgentStarted:  (*decision).agentStarted,
	ToolResult:    (*decision).toolResult,
	Response:      (*decision).response,
	Compacted:     (*decision).compactionEnded,
	TurnEnd:       (*decision).endTurn,
	Answered:      (*decision).answered,
	Cancelled:     (*decision).cancelled,
	Tick:          (*decision).tick,
	Command:       (*decision).command,
}

// arrive brings the session up to date, whatever the event.
func (d *decision) arrive() {
	s := d.session
	e := d.event
	s.Attended = e.Attended
	s.Lacks = e.Source.Lacks
	opening := s.Opens(e)
	if opening {
		d.openSession()
	}
	if d.root == nil || s.Lineage.Root == "" && e.Source.Run == "" {
		d.root = d.original
	}
	d.root.Events++
	d.verdict.Events = d.root.Events
	s.setClock(d.now)
	if e.Kind == PromptGate || e.Kind == RequestGate {
		s.Ended = false
	}
	d.reviewRanking(opening)
	d.followOrders(opening)
	d.loop = s.loop(e.Loop)
	if e.Kind != Tick {
		d.loop.Seen = d.now
	}
	d.pool.retainFor(d.policy.Window, d.now)
	d.reap()
	d.inferAnswer()
	d.markOverdue()
	d.reviewApproval()
	d.settleBudget()
	d.tellOfConnection()
	d.tellOfSettings()
	d.tellOfUnpricedModel()
}

// depart adds to the verdict what does not depend on the kind of gate.
func (d *decision) depart() {
	e := d.event
	if e.NoReply || d.policy.Mode == Observe {
		return
	}
	d.closeMootQuestion()
	d.putQuestion()
	d.alertOfQuestion()
	if d.verdict.Action == Allow {
		d.verdict.CompactFirst = e.Can.Compact && d.loop.OwnCompaction.Due
		d.verdict.Gather = e.StartsAgent && d.session.attended()
	}
}

// inAgent reports whether the event happens in an agent, and not in the main loop.
func (d *decision) inAgent() bool { return d.event.Loop != mainLoop }

func (d *decision) lacks() Lacks { return d.event.Source.Lacks }

// record adds a row to the journal. The caller may complete it, until the next is added.
func (d *decision) record(what string, r Reason) *Record {
	d.verdict.Records = append(d.verdict.Records, Record{
		Time:     d.now,
		Harness:  d.session.Harness,
		Session:  ShortID(d.event.Session),
		What:     what,
		Rule:     r.Rule,
		Tool:     d.event.Tool,
		Context:  contextBucket(d.loop.Context),
		Window:   r.window.Kind,
		Percent:  r.window.Percent,
		Step:     d.loop.Sent,
		Agent:    d.inAgent(),
		Path:     r.path,
		Observed: d.policy.Mode == Observe,
	})
	return &d.verdict.Records[len(d.verdict.Records)-1]
}
