package guard

import (
	"fmt"
	"slices"

	"agent-guard/internal/words"
)

// HandBackRequests is how many requests a loop gets once it has read that it must hand back.
const HandBackRequests = 3

// Stopping is a loop's stop, or the wind-down that leads to it.
type Stopping struct {
	Rule string `json:"rule"`
	Fact string `json:"fact"`
	// Left is how many requests the loop may still send.
	Left int64 `json:"left,omitempty"`
	// Told means that the stop has been enforced, and the person told of it.
	Told bool `json:"told,omitempty"`
	// EndingUntil is the last of the loop's requests whose calls may still end work.
	EndingUntil int64 `json:"ending_until,omitempty"`
}

func (s *Stopping) rule() *Rule          { return rulesByName[s.Rule] }
func (s *Stopping) reason() Reason       { return Reason{Rule: s.Rule, Action: Stop, Fact: s.Fact} }
func (s *Stopping) ends(by stopEnd) bool { return s.rule().stopEnds&by != 0 }

// stopped reports whether the loop's wind-down, if it had one, is over.
func (l *Loop) stopped() bool { return l.Stop != nil && l.Stop.Told }

// beginStop stops the loop, after a wind-down if it is owed one. An agent always is, unless it has done nothing.
func (d *decision) beginStop(r Reason) {
	loop := d.loop
	atOnce := !d.inAgent() && r.Action == Stop
	cutsWindDownShort := loop.Stop != nil && loop.Stop.Left > 0 && atOnce
	if loop.Stop != nil && !cutsWindDownShort {
		return
	}
	d.alertOfStop(r)
	loop.Stop = &Stopping{Rule: r.Rule, Fact: r.Fact}
	nothingToHandBack := d.inAgent() && loop.Sent == 0 && !d.lacks().RequestGate
	if atOnce || nothingToHandBack {
		return
	}
	loop.Stop.Left = HandBackRequests
	if r.rule().ordered {
		loop.Stop.Left = 1
	}
	loop.Notes = append(loop.Notes, windDownText(r.Fact, loop.Stop.Left))
	// A note that is given at the request gate is read only in the request after that one.
	if d.event.Kind == RequestGate {
		loop.Stop.Left++
	}
	d.record(string(WindDown), r)
}

func windDownText(fact string, requests int64) string {
	const format = "wind down now: %s. You have %s left. Start nothing new, and hand back what is done and what is left."
	return words.Prefix + fmt.Sprintf(format, fact, words.Count(requests, "response", "responses"))
}

// passesAsEnding lets a stopped loop end its goal or its agents, and reports whether the call does. That may take as
// many responses as handing back: a model that goes on with such calls is ending nothing.
func (d *decision) passesAsEnding() bool {
	stop := d.loop.Stop
	if stop == nil || !d.event.EndsWork {
		return false
	}
	if stop.EndingUntil == 0 {
		stop.EndingUntil = d.loop.Sent + HandBackRequests
	}
	if d.loop.Sent > stop.EndingUntil {
		return false
	}
	d.closeTicket(d.event.Ticket)
	return true
}

// reviewStop ends a stop that has been lifted, or whose cause has gone if it ends with that.
func (d *decision) reviewStop(reasons []Reason) {
	stop := d.loop.Stop
	if stop == nil {
		return
	}
	stillTrips := slices.ContainsFunc(reasons, func(r Reason) bool { return r.Rule == stop.Rule && r.Action != Note })
	lifted := !stop.rule().ordered && d.lifted(stop.rule().LiftGroup)
	if lifted || stop.ends(withCause) && !stillTrips || d.policy.Mode == Observe {
		d.loop.Stop = nil
		d.loop.Notes = nil
	}
}

// enforceStop gives the verdict stop, and the first time tells the person.
func (d *decision) enforceStop() {
	stop := d.loop.Stop
	d.verdict.Action = Stop
	d.verdict.Text = stopText(stop.Fact, d.inAgent())
	d.verdict.Reasons = []Reason{stop.reason()}
	// A loop whose last response made no call has answered, and only a hook has kept it from ending.
	d.verdict.Failed = !d.inAgent() || !d.loop.Progress.Answered
	if stop.Told {
		return
	}
	stop.Told = true
	d.record(string(Stop), stop.reason())
	cause := ": " + stop.Fact
	if d.event.Can.Show && d.event.Attended && !d.inAgent() {
		cause = ""
	}
	d.notify("stopped " + d.loopName() + cause + "." + d.spentText() + d.howToGoOn())
}

func stopText(fact string, agent bool) string {
	if agent {
		return words.Prefix + "stopped this agent: " + fact + ". Its result is partial."
	}
	return words.Prefix + "stopped: " + fact + "."
}

func (d *decision) loopName() string {
	switch {
	case !d.inAgent():
		return "this session"
	case d.loop.Number == 0:
		return "an agent"
	}
	return fmt.Sprint("agent ", d.loop.Number)
}

// spentText is a sentence about what the stopped loop has used, if anything.
func (d *decision) spentText() string {
	if d.loop.Requests == 0 {
		return ""
	}
	requests := words.Count(d.loop.Requests, "request", "requests")
	text := " It has used " + words.Tokens(d.loop.Tokens) + " tokens in " + requests
	usd := d.loop.USD
	if !d.inAgent() {
		usd = d.session.USD
		if agents := d.original.AgentTokens; agents > 0 {
			text += ", and " + words.Tokens(agents) + " more in agents"
		}
	}
	points := d.root.Budget.Points
	switch {
	case d.loop.Stop.rule().namesSpend:
	case d.session.Billing != OnPlan && usd > 0:
		text += ", " + words.Estimate(usd)
	case d.session.Billing == OnPlan && !d.inAgent() && words.Number(points) != "0":
		text += ". This task has taken " + weeklyPoints(points)
	}
	return text + "."
}

// howToGoOn is a sentence for the person, about the easiest thing that ends the stop.
func (d *decision) howToGoOn() string {
	stop := d.loop.Stop
	switch {
	case d.session.Lineage.Depth > 0 || d.inAgent():
		return ""
	case d.event.Attended && stop.ends(atPersonPrompt):
		return " Your next prompt carries on from here."
	case stop.ends(atNewPrompt):
		return " Resume the session with a new prompt to carry on."
	case stop.ends(atResume):
		return " Resume the session to carry on."
	}
	return d.howToLift(stop.reason()) + " The session can then be resumed."
}

// tellParentOfStop tells the parent of an agent that was made to end that its result is partial.
func (d *decision) tellParentOfStop() {
	agent := d.loop
	parent := d.session.Loops[agent.Parent]
	if agent.Stop == nil || agent.Ended || parent == nil || parent.Ended {
		return
	}
	note := words.Prefix + "an agent was made to end early, so its result is partial: " + agent.Stop.Fact + "."
	if n := len(parent.Notes); n == 0 || parent.Notes[n-1] != note {
		parent.Notes = append(parent.Notes, note)
	}
}

// clearStops clears every stop and begins every count again; a rule whose cause remains trips anew. An agent that
// was ordered to stop still stops.
func (s *Session) clearStops() {
	s.forgetAnswers(func(a Answer) bool { return a.Choice == No && rulesByName[a.Rule].declined == Stop })
	for id, loop := range s.Loops {
		if id == mainLoop || !loop.Halted || loop.Ended {
			loop.clearStop()
		}
	}
	s.loop(mainLoop).Churn.Warm = false
}

func (l *Loop) clearStop() {
	if l.Stop != nil {
		l.Notes = nil
		l.Churn = Churn{}
	}
	l.Stop = nil
	l.Halted = false
	l.Unasked = 0
	l.restartCounts()
}

// halt carries out a person's stop. A loop that is already winding down gets no more requests.
func (l *Loop) halt() {
	l.Halted = true
	if l.Stop != nil {
		l.Stop.Left = 0
	}
}
