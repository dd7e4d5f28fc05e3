package history

import (
	"math"
	"slices"

	"agent-guard/internal/guard"
)

// An intervention claims the spend that it would have kept from happening. Each dollar goes to one claim at most: to
// the first stop that covers it, or else to the latest question.

// Amount is a part of a history's spend.
type Amount struct {
	USD float64 `json:"usd"`
	// Unpriced is the tokens that have no price, which USD leaves out.
	Unpriced int64 `json:"unpriced_tokens"`
}

func (a Amount) plus(b Amount) Amount { return Amount{a.USD + b.USD, a.Unpriced + b.Unpriced} }

func (a Amount) minus(b Amount) Amount { return Amount{a.USD - b.USD, a.Unpriced - b.Unpriced} }

// Loss is the part of a difference that lies below zero, to the cent.
func (a Amount) Loss() Amount { return Amount{max(0, math.Round(-100*a.USD)/100), max(0, -a.Unpriced)} }

// Stakes is what interventions would have changed. Its two parts never overlap.
type Stakes struct {
	// Saved is what a stop would have prevented, with nobody to overrule it.
	Saved Amount `json:"saved"`
	// AtStake is what a person's answer, or the model's next move, would have decided.
	AtStake Amount `json:"at_stake"`
}

// Both adds the two parts up, to compare interventions by.
func (s Stakes) Both() Amount { return s.Saved.plus(s.AtStake) }

func (s *Stakes) add(other Stakes) {
	s.Saved = s.Saved.plus(other.Saved)
	s.AtStake = s.AtStake.plus(other.AtStake)
}

// What the two figures hold and assume, in the words that go beside them.
const (
	SavedMeans = "Saved is what stopped work went on to spend before the next prompt. It assumes that nobody " +
		"would have started that work again."
	AtStakeMeans = "At stake is what a no would have avoided: a cache's rewrite, a long context's reads, the " +
		"agents, or the rest of the turn. A yes saves nothing, and neither does a wait."
)

// contextAfterCompaction is about how many tokens a loop carries once it has been compacted and found its way again.
const contextAfterCompaction = 70_000

var (
	// sessionRules count for a whole session, and so end all its loops.
	sessionRules = []string{"budget", "daily", "ceiling"}
	// contextRules are answered by compacting, after which the work goes on.
	contextRules = []string{"context", "heavy-tools"}
)

// ruleDormant is answered by a fresh start, which spares one rewrite of the cache.
const ruleDormant = "dormant"

type claim struct {
	// place is the intervention's in Replay.Interventions.
	place int
	saves bool
	// oneTurn means that any new turn ends it, and not only a new task.
	oneTurn bool
	// handsBack is how many more requests the loop would have been left.
	handsBack int
}

// prevailing chooses between two claims on the same spend. Either may be nil.
func prevailing(a, b *claim) *claim {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.place > b.place:
		a, b = b, a
	}
	if a.saves {
		return a
	}
	return b
}

// loopClaims is the claims on all that a loop spends, on its next rewrite of the cache, and on its reads of that.
type loopClaims struct{ work, rewrite, reads *claim }

// claims is those that are open in one session.
type claims struct {
	session, newAgents *claim
	loops              map[string]*loopClaims
}

func (c *claims) of(loop string) *loopClaims {
	if c.loops == nil {
		c.loops = map[string]*loopClaims{}
	}
	if c.loops[loop] == nil {
		c.loops[loop] = &loopClaims{}
	}
	return c.loops[loop]
}

// open makes the claim of an intervention at an event.
func (c *claims) open(place int, one *Intervention, e *guard.Event) {
	// Where a harness has no dialog, the person answers a stop with their next prompt.
	personDecides := e.Attended && guard.RuleNamed(one.Rule).Attended == guard.Ask
	ends := slices.Contains([]guard.Action{guard.Stop, guard.WindDown, guard.Drop}, one.Action)
	made := &claim{place: place, saves: ends && !personDecides, oneTurn: one.Action == guard.Drop}
	var slot **claim
	switch atAgent := e.Kind == guard.AgentGate; {
	case one.Action == guard.Wait, one.Action == guard.Park, one.Action == guard.Refuse && !atAgent:
		return
	case atAgent && one.Action == guard.Refuse:
		slot = &c.of(e.Agent).work
	case atAgent:
		slot = &c.newAgents
	case !made.saves && one.Rule == ruleDormant:
		slot = &c.of(e.Loop).rewrite
	case !made.saves && slices.Contains(contextRules, one.Rule):
		slot = &c.of(e.Loop).reads
	case slices.Contains(sessionRules, one.Rule):
		slot = &c.session
	default:
		slot = &c.of(e.Loop).work
		if one.Action == guard.WindDown || one.InAgent {
			made.handsBack = guard.HandBackRequests
		}
	}
	*slot = prevailing(*slot, made)
}

// follow closes the claims that an event ends. It comes before the event's own interventions.
func (c *claims) follow(e *guard.Event) {
	loop := c.loops[e.Loop]
	switch {
	case e.Kind == guard.PromptGate && e.Loop == "" && !e.MidTurn && beginsTask(e.Origin):
		c.session, c.newAgents = nil, nil
		delete(c.loops, e.Loop)
	case loop == nil:
	case e.Kind == guard.Compacted:
		loop.rewrite, loop.reads = nil, nil
	case e.Kind == guard.TurnEnd && e.Loop != "":
		delete(c.loops, e.Loop)
	case e.Kind == guard.PromptGate && !e.MidTurn && loop.work != nil && loop.work.oneTurn:
		loop.work = nil
	}
}

func beginsTask(origin guard.Origin) bool {
	return origin == guard.FromPerson || origin == guard.FromHeadless
}

// passOn gives a new agent's spend to the claim under which it would not have started.
func (c *claims) passOn(parent, agent string) {
	over := c.newAgents
	if loop := c.loops[parent]; loop != nil && loop.work != nil {
		inherited := *loop.work
		inherited.handsBack = 0
		over = prevailing(over, &inherited)
	}
	if over != nil {
		c.of(agent).work = prevailing(c.of(agent).work, over)
	}
}

// charge divides a response among the claims on it.
func (r *replayer) charge(c *claims, s Spend) {
	loop := c.loops[s.Log.Agent]
	if loop == nil {
		loop = &loopClaims{}
	}
	rewrite := loop.rewrite
	loop.rewrite = nil
	work := prevailing(c.session, loop.work)
	left := 1.0
	if work == nil || !work.saves {
		if rewrite != nil && s.Rewrite != NoRewrite {
			left -= r.credit(rewrite, s, r.share(s, s.Input+s.CacheWrite, Cost.Uncached))
		}
		if loop.reads != nil && s.CacheRead > contextAfterCompaction {
			reads := r.share(s, s.CacheRead, func(c Cost) float64 { return c.CacheRead })
			left -= r.credit(loop.reads, s, reads*(1-contextAfterCompaction/float64(s.CacheRead)))
		}
	}
	switch {
	case work == nil:
	case work.handsBack > 0:
		work.handsBack--
	default:
		r.credit(work, s, left)
	}
}

// share is the part of a response that some of its tokens make up: of its cost, or of its tokens if it has none.
func (r *replayer) share(s Spend, tokens int64, cost func(Cost) float64) float64 {
	if s.USD == 0 {
		return float64(tokens) / float64(max(1, s.Tokens()))
	}
	return cost(r.history.CostOf(s)) / s.USD
}

// credit adds a share of a response to a claim's intervention, and returns the share.
func (r *replayer) credit(c *claim, s Spend, share float64) float64 {
	part := Amount{USD: share * s.USD}
	if !s.Priced {
		part.Unpriced = int64(share * float64(s.Tokens()))
	}
	stakes := Stakes{AtStake: part}
	if c.saves {
		stakes = Stakes{Saved: part}
	}
	r.Interventions[c.place].add(stakes)
	return share
}
