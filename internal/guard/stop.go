package guard

import (
	"fmt"
	"strings"

	"agent-guard/internal/words"
)

const (
	ruleStop = "stop"

	// handBackRequests is how many requests a loop gets once it has read that it must hand back.
	handBackRequests = 3
)

// Stopping is a loop's stop, or the wind-down that leads to it.
type Stopping struct {
	Rule string `json:"rule"`
	Fact string `json:"fact"`
	// Left is how many requests the loop may still send.
	Left int64 `json:"left,omitempty"`
	// Told means that the person has been told of the stop.
	Told bool `json:"told,omitempty"`
}

func stopRule() *Rule {
	return &Rule{
		Name: ruleStop, Trips: "A person ran `agent-guard stop` while the loop was alive. An agent gets one request to hand back; a second `stop` takes that away.",
		Attended: Stop, Unattended: Stop, LiftGroup: AllLimits,
		check: func(d *decision) *Reason {
			r := trippedIf(d.loop.Halted, ruleStop).inLoop(d.Loop)
			if r != nil && d.Kind == AgentGate {
				r.Action = Refuse
			}
			return r
		},
		advice: "End your turn.",
		fact:   "a person ordered a stop", limit: func(*Policy) []any { return nil },
	}
}

// beginStop stops the loop, after a wind-down if it is owed one.
func (d *decision) beginStop(r Reason) {
	loop, agent := d.loop, d.Loop != mainLoop
	if loop.Stop != nil {
		if !agent && r.Action == Stop && loop.Stop.Left > 0 {
			loop.Stop = &Stopping{Rule: r.Rule, Fact: r.Fact}
		}
		return
	}
	loop.Stop = &Stopping{Rule: r.Rule, Fact: r.Fact}
	// An agent that has sent nothing has nothing to hand back.
	if agent && loop.Sent == 0 && !d.Source.Lacks.RequestGate || !agent && r.Action == Stop {
		return
	}
	loop.Stop.Left = handBackRequests
	if r.Rule == ruleStop {
		loop.Stop.Left = 1
	}
	loop.Notes = append(loop.Notes, windDownText(r.Fact, loop.Stop.Left))
	// A note that is given at the request gate is read only in the request after that one.
	if d.Kind == RequestGate {
		loop.Stop.Left++
	}
	d.record(string(WindDown), r)
}

func windDownText(fact string, requests int64) string {
	return fmt.Sprintf("%swind down now: %s. You have %s left. Start nothing new, and hand back what is done and what is left.",
		prefix, fact, words.Count(requests, "response", "responses"))
}

// reviewStop ends a stop whose condition has passed.
func (d *decision) reviewStop(reasons []Reason) {
	stop := d.loop.Stop
	if stop == nil {
		return
	}
	rule := ruleNamed[stop.Rule]
	holds := !rule.passes
	for _, r := range reasons {
		holds = holds || r.Rule == stop.Rule && r.Action != Note
	}
	if !holds || d.Mode == Observe || stop.Rule != ruleStop && d.session.lifted(rule.LiftGroup, d.now) {
		d.loop.Stop, d.loop.Notes = nil, nil
	}
}

// stopped answers a request locally.
func (d *decision) stopped() {
	stop, agent := d.loop.Stop, d.Loop != mainLoop
	reason := Reason{Rule: stop.Rule, Action: Stop, Fact: stop.Fact}
	d.verdict.Action, d.verdict.Text, d.verdict.Reasons = Stop, stopText(stop.Fact, agent), []Reason{reason}
	if stop.Told {
		return
	}
	stop.Told = true
	d.record(string(Stop), reason)
	who := "this session"
	if agent {
		who = strings.TrimSuffix(fmt.Sprintf("agent %d", d.loop.Number), " 0")
	}
	d.notify(fmt.Sprintf("stopped %s: %s. It has used %s.%s", who, stop.Fact, d.spent(), d.howToGoOn()))
}

func stopText(fact string, agent bool) string {
	if agent {
		return prefix + "stopped this agent: " + fact + ". Its result is partial."
	}
	return prefix + "stopped: " + fact + "."
}

// spent says what the loop has cost: in points on a plan, else in dollars where there is a price.
func (d *decision) spent() string {
	usd, tokens := d.loop.USD, words.Tokens(d.loop.Tokens)+" tokens in "+words.Count(d.loop.Requests, "request", "requests")
	if d.Loop == mainLoop {
		usd = d.session.USD
		if agents := d.session.AgentTokens; agents > 0 {
			tokens += ", and " + words.Tokens(agents) + " more in agents"
		}
	}
	switch {
	case d.session.Billing == OnPlan:
		return tokens + "; since a person last spoke, the session has taken " + words.Number(d.root.Budget.Points) + " points of the weekly window"
	case usd > 0:
		return tokens + ", " + words.Estimate(usd)
	}
	return tokens
}

func (d *decision) howToGoOn() string {
	rule := d.loop.Stop.Rule
	switch {
	case d.session.Lineage.Depth > 0 || d.Loop != mainLoop:
		return ""
	case d.Attended && rule != ruleReserve && rule != ruleDaily:
		return " Your next prompt carries on from here."
	case ruleNamed[rule].passes || rule == ruleRewrites || rule == ruleCompactions:
		return d.howToLift(rule) + " The session can then be resumed."
	}
	return " Resume the session to carry on."
}

// handBack tells the parent of an agent that was made to end that its result is partial.
func (d *decision) handBack() {
	stop, parent := d.loop.Stop, d.session.Loops[d.loop.Parent]
	if stop != nil && parent != nil && !parent.Ended && !d.loop.Ended {
		note := prefix + "an agent was made to end early, so its result is partial: " + stop.Fact + "."
		if n := len(parent.Notes); n == 0 || parent.Notes[n-1] != note {
			parent.Notes = append(parent.Notes, note)
		}
	}
}

// personSpoke ends every stop and begins every count again. An agent that was ordered to stop still stops.
func (d *decision) personSpoke() {
	d.refill()
	d.session.forgetAnswers(func(a Answer) bool { return a.Choice == No && ruleNamed[a.Rule].declined == Stop })
	for id, loop := range d.session.Loops {
		if id != mainLoop && loop.Halted && !loop.Ended {
			continue
		}
		if loop.Stop != nil {
			loop.Notes, loop.Churn = nil, Churn{}
		}
		loop.Stop, loop.Halted = nil, false
		d.restartLoop(loop)
	}
	d.session.loop(mainLoop).Churn.Warm = false
}
