package guard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Ticket is a passage through a gate that has not been settled yet.
type Ticket struct {
	Kind  Kind      `json:"kind"`
	Loop  string    `json:"loop,omitempty"`
	Since time.Time `json:"since"`
	// Rule is why it waits, and WaitingSince when that wait began.
	Rule         string    `json:"rule,omitempty"`
	WaitingSince time.Time `json:"waiting_since,omitzero"`
	// Queued means that the agent has been counted as a start.
	Queued bool `json:"queued,omitempty"`
	// Asked is the reasons that await an answer, and Choice is that answer unless it was a yes.
	Asked  []Asked `json:"asked,omitempty"`
	Choice Choice  `json:"choice,omitempty"`
}

const (
	// longestSleep bounds a sleep, in case nothing wakes the sleeper early.
	longestSleep = 4 * time.Second
	// responseTimeout bounds a wait for the end of the response that made the call.
	responseTimeout = 30 * time.Second
)

// ticket returns the event's ticket. It is stored only if the gate holds it.
func (d *decision) ticket() *Ticket {
	if t := d.session.Tickets[d.Ticket]; t != nil {
		return t
	}
	return &Ticket{Kind: d.Kind, Loop: d.Loop, Since: d.now}
}

func (d *decision) closeTicket(id string) {
	if t := d.session.Tickets[id]; t != nil && t.Queued {
		d.pool.dequeue(SlotKey{d.session.ID, id})
		d.verdict.Wake = true
	}
	delete(d.session.Tickets, id)
}

// hold keeps the ticket at the gate, to be asked about again.
func (d *decision) hold(t *Ticket, sleep time.Duration) {
	put(&d.session.Tickets, d.Ticket, t)
	d.verdict.Action = Wait
	d.verdict.RetryMS = min(max(sleep, time.Millisecond), longestSleep).Milliseconds()
}

// gate turns the reasons into a verdict, and reports whether the event may go ahead.
func (d *decision) gate(t *Ticket, reasons []Reason) bool {
	reasons = d.weigh(t, reasons)
	d.verdict.Reasons = append(d.verdict.Reasons, reasons...)
	var strongest Reason
	if len(reasons) > 0 {
		strongest = reasons[0]
	}
	if t.Queued && strongest.Action != Wait {
		d.pool.dequeue(SlotKey{d.Session, d.Ticket})
	}
	switch strongest.Action {
	case Ask:
		d.ask(t, only(Ask, reasons))
		return false
	case Wait:
		d.wait(t, reasons)
		return false
	}
	d.closeTicket(d.Ticket)
	switch strongest.Action {
	case Refuse:
		d.refuse(t, only(Refuse, reasons))
	case Drop:
		d.drop(only(Drop, reasons))
	case Compact:
		d.verdict.Action, d.verdict.Text = Compact, prefix+"compacting first; your prompt follows."
	case WindDown, Stop:
		d.beginStop(strongest)
		return true
	default:
		return true
	}
	return false
}

// weigh gives each reason its action, leaves out those that hold nothing back, and puts the strongest first.
func (d *decision) weigh(t *Ticket, reasons []Reason) []Reason {
	// What the person is asked about waits for their answer, even if its rule has stopped tripping.
	for _, asked := range t.Asked {
		if !hasRule(reasons, asked.Rule) && (t.Choice != "" || d.session.Asking != nil && !d.unanswered()) {
			reasons = append(reasons, asked.reason())
		}
	}
	var holding []Reason
	for _, r := range reasons {
		r.Action = d.limitWait(t, &r, d.action(t, r))
		switch {
		case r.Action == Allow:
		case r.Action == Note:
			d.noteOnce(r)
		case d.Mode == Observe:
			d.observe(r)
		default:
			holding = append(holding, r)
		}
	}
	slices.SortStableFunc(holding, func(a, b Reason) int { return cmp.Compare(b.Action.strength(), a.Action.strength()) })
	return holding
}

// action is what a reason comes to, given the lifts, the answers and who is there. A check may have set it already.
func (d *decision) action(t *Ticket, r Reason) Action {
	rule := ruleNamed[r.Rule]
	standing := d.standing(r.cover.Condition)
	switch {
	case d.session.lifted(rule.LiftGroup, d.now), standing == Yes:
		return Allow
	case r.Action != "":
		return r.Action
	case t.Choice == CompactFirst:
		return Compact
	case t.Choice == Typed && d.Kind != PromptGate && rule.Attended == Ask:
		return Refuse
	case rule.Attended == Ask && (standing == No || t.Choice != ""):
		return rule.declined
	case !d.session.attended() || d.Kind == PromptGate && d.Origin != FromPerson:
		return rule.Unattended
	case rule.Attended == Ask && (d.unanswered() || standing == Queue && rule.Unattended == Wait):
		return rule.Unattended
	}
	return rule.Attended
}

// limitWait turns a wait that has lasted as long as it may into a refusal. Pacing a stall is never refused.
func (d *decision) limitWait(t *Ticket, r *Reason, action Action) Action {
	if action != Wait || r.Rule == ruleStall {
		return action
	}
	waited := d.now.Sub(cmp.Or(t.WaitingSince, d.now))
	if waited < d.Queue {
		r.wait = min(r.wait, d.Queue-waited)
		return Wait
	}
	if waited > 0 {
		r.Fact += ", and it has waited " + words.Duration(waited)
	}
	if d.Kind == PromptGate {
		return Drop
	}
	return Refuse
}

func (d *decision) wait(t *Ticket, reasons []Reason) {
	longest := slices.MaxFunc(reasons, func(a, b Reason) int { return cmp.Compare(a.wait, b.wait) })
	if t.WaitingSince.IsZero() {
		t.WaitingSince = d.now
		d.record(string(Wait), longest)
	}
	t.Rule, t.Asked = longest.Rule, nil
	d.hold(t, longest.wait)
}

// observe journals what a reason would have done. It takes a question or a stop as answered with yes, so
// that one condition makes one row.
func (d *decision) observe(r Reason) {
	d.record(string(r.Action), r)
	d.verdict.Reasons = append(d.verdict.Reasons, r)
	if r.Action == Ask || r.Action.strength() >= WindDown.strength() {
		if ruleNamed[r.Rule].restart == nil && r.cover.Until.IsZero() && r.cover.Above == 0 {
			r.cover.Until = d.now.Add(d.Window)
		}
		d.grant(r.Rule, r.cover)
	}
}

func only(action Action, reasons []Reason) []Reason {
	return slices.DeleteFunc(slices.Clone(reasons), func(r Reason) bool { return r.Action != action })
}

func facts(reasons []Reason) string {
	all := make([]string, len(reasons))
	for i, r := range reasons {
		all[i] = r.Fact
	}
	return strings.Join(all, "; ")
}
