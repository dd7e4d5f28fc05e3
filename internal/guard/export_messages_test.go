package guard

import (
	"slices"
	"time"
)

// Said is a verdict, with the event that got it.
type Said struct {
	Verdict Verdict
	Event   *Event
}

// SayAll words the rule at its limit in every way in which its gates and actions let it speak.
func (r *Rule) SayAll(p *Policy, inChild bool, now time.Time) (all []Said) {
	reason := r.complete(*tripped(r.limit(p)...), mainLoop)
	reasons := []Reason{reason}
	say := func(kind Kind, loop string, speak func(*decision)) {
		s := &Session{ID: "session", Attended: !inChild, Billing: Metered, USD: 8.17}
		if inChild {
			s.Lineage.Depth = 1
		}
		d := State{Session: s, Pool: &Pool{}}.outside(p, now)
		d.event = &Event{Kind: kind, Loop: loop, Tool: "Bash", Attended: s.Attended}
		d.loop = s.loop(loop)
		*d.loop = Loop{Sent: 41, Requests: 41, Tokens: 2_300_000, USD: 8.17}
		speak(d)
		d.deliverNotes()
		all = append(all, Said{d.verdict, d.event})
	}
	if question := r.Explain(p).Question; question != nil && !inChild {
		all = append(all, Said{Verdict{Action: Ask, Question: question}, &Event{}})
	}
	if r.gates&atPrompt != 0 {
		say(PromptGate, mainLoop, func(d *decision) { d.drop(reasons) })
	}
	for gate, kind := range map[checkpoint]Kind{atAgent: AgentGate, atTool: ToolGate} {
		if r.gates&gate != 0 {
			say(kind, mainLoop, func(d *decision) { d.refuse(d.ticket(), reasons) })
		}
	}
	if r.advice != "" && r.gates&atRequest != 0 {
		say(RequestGate, mainLoop, func(d *decision) { d.noteOnce(reason) })
	}
	if slices.Contains([]Action{r.Attended, r.Unattended}, Park) {
		say(RequestGate, mainLoop, func(d *decision) { d.park(d.ticket(), reasons) })
	}
	if r.stopEnds == 0 {
		return all
	}
	for _, loop := range []string{mainLoop, "agent"} {
		say(RequestGate, loop, func(d *decision) {
			d.beginStop(reason)
			d.enforceStop()
		})
	}
	return all
}
