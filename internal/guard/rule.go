package guard

import (
	"cmp"
	"fmt"
	"slices"
)

// Rule is one limit: where it is checked, when it trips, what it does then, and its words. Each has a file of its
// own, which registers it. No gate names a rule: all that sets one apart is declared here.
type Rule struct {
	Name string
	// Trips says when, for the manual, with settings named in backquotes.
	Trips string
	// Setting names the setting that moves the limit, if one does.
	Setting string
	// Attended and Unattended are its actions with and without a person to ask. A check may name another.
	Attended, Unattended Action
	LiftGroup            LiftGroup

	// gates is where it is checked.
	gates checkpoint
	// rank orders the rules that trip together with the same action. The lowest words the verdict.
	rank int
	// check returns nil if the rule does not trip. It must change nothing.
	check func(*decision) *Reason

	// fact is the format of a reason's figures, and limit gives the figures at which the rule just trips.
	fact  string
	limit func(*Policy) []any
	// namesSpend means that the fact says what the work has cost, so a stop's notice does not.
	namesSpend bool
	// advice tells the model what it can do instead, and remedy tells the person after a drop.
	advice, remedy string

	// tellsPerson, if set, follows the fact in a notice that goes with the rule's note.
	tellsPerson string

	// question ends the dialog's text. The safe option comes first, since Enter takes it.
	question string
	options  []Option
	// yesBuys says how far a yes reaches where it does not simply last for a time, after "Enter runs this call and".
	yesBuys string
	// ask, if set, words the question instead.
	ask func(*decision, []Reason) *Question
	// declined is the action once the person has said no.
	declined Action
	// restart begins the rule's count again, where that is what a yes means.
	restart func(*decision, *Loop)
	// perLoop means that an answer covers only the loop that was asked about.
	perLoop bool
	// once means that a yes covers only the event that was asked about.
	once bool
	// approves means that a yes is an Approval of the task. offersNoYes leaves that out of its question.
	approves, offersNoYes bool
	// yieldsAtDefault names the settings at whose defaults an Approval covers the rule, though it did not ask.
	yieldsAtDefault []string
	// mootWithoutCause means that its question needs no answer once it no longer trips.
	mootWithoutCause bool
	// counts marks a rule that counts agents or their tokens, whatever they cost.
	counts bool
	// compactsFirst means that a loop which nobody watches is compacted before the rule's verdict applies.
	compactsFirst bool

	// stopEnds is what ends a stop by this rule.
	stopEnds stopEnd
	// yieldsToProbe means that its stop lets a new prompt send one request.
	yieldsToProbe bool
	// stopRefusesCalls means that a loop which it winds down may only answer.
	stopRefusesCalls bool
	// ordered marks a person's own stop. It stands in for all other reasons, no lift ends it, and an agent gets
	// only one request to hand back.
	ordered bool

	// queues means that its wait is a place in the pool's queue.
	queues bool
	// waitsWithoutLimit means that QUEUE_SECONDS does not end its wait.
	waitsWithoutLimit bool
	// escalatesPerCall means that its refusals grow sterner only for the very same call.
	escalatesPerCall bool
	// causeIsLasting means that a fuse which it blew holds even where the rule itself does not trip.
	causeIsLasting bool
	// causeIsShared means that what stops one session will stop the next ones too.
	causeIsShared bool
}

// checkpoint is a set of the places where rules are checked.
type checkpoint int

const (
	atPrompt checkpoint = 1 << iota
	atAgent
	// inQueue is each poll of a queued agent, and leavingQueue the poll at which its turn has come.
	inQueue
	leavingQueue
	atTool
	// atRequest is a request, and an automatic compaction.
	atRequest
	// beforeRequest is a prompt, a call or a result, beside which a note still reaches the very next request.
	beforeRequest
)

// stopEnd is a set of the things that end a stop. A lift of the rule's group ends any but an ordered one.
type stopEnd int

const (
	// withCause: the rule no longer trips. Only such a stop is carried into a new process.
	withCause stopEnd = 1 << iota
	atPersonPrompt
	atHeadlessPrompt
	// atNewPrompt: a headless prompt that is graded new. After any other the rule is checked afresh.
	atNewPrompt
	// atResume: the session is taken up in a new process, in which the rule does not trip again at once.
	atResume
)

// LiftGroup is the rules that one `allow` lifts.
type LiftGroup string

// The groups. Lifting AllLimits lifts the next two as well.
const (
	AllLimits     LiftGroup = "all"
	AgentLimits   LiftGroup = "agents"
	ContextLimits LiftGroup = "context"
	NeverLifted   LiftGroup = "none"
)

// Rules is every rule, by group and then by rank.
var Rules []*Rule

var (
	rulesByRank []*Rule
	rulesByName = map[string]*Rule{}
)

// register adds a rule. It panics on one that is not declared whole.
func register(rule Rule) {
	if rule.gates == 0 || rule.check == nil || rule.LiftGroup == "" {
		panic("the rule " + rule.Name + " lacks a gate, a check or a lift group")
	}
	rulesByName[rule.Name] = &rule
	rulesByRank = insertSorted(rulesByRank, &rule, byRank)
	Rules = insertSorted(Rules, &rule, byGroup)
}

func insertSorted(rules []*Rule, rule *Rule, order func(a, b *Rule) int) []*Rule {
	at, _ := slices.BinarySearchFunc(rules, rule, order)
	return slices.Insert(rules, at, rule)
}

func byRank(a, b *Rule) int { return cmp.Compare(a.rank, b.rank) }

func byGroup(a, b *Rule) int {
	groups := []LiftGroup{AgentLimits, ContextLimits, AllLimits, NeverLifted}
	return cmp.Or(slices.Index(groups, a.LiftGroup)-slices.Index(groups, b.LiftGroup), byRank(a, b))
}

// RuleNamed returns nil for a name that no rule has.
func RuleNamed(name string) *Rule { return rulesByName[name] }

// check returns the reasons of the rules that trip at a checkpoint, in order of rank.
func (d *decision) check(at checkpoint) []Reason {
	return d.checkRules(func(rule *Rule) bool { return rule.gates&at != 0 })
}

func (d *decision) checkRules(chosen func(*Rule) bool) []Reason {
	var reasons []Reason
	for _, rule := range rulesByRank {
		if !chosen(rule) {
			continue
		}
		if reason := rule.check(d); reason != nil {
			reasons = append(reasons, rule.complete(*reason, d.event.Loop))
		}
	}
	return reasons
}

// complete adds to a check's reason what the rule declares.
func (r *Rule) complete(reason Reason, loop string) Reason {
	reason.Rule = r.Name
	reason.Fact = fmt.Sprintf(r.fact, reason.figures...)
	reason.cover.Condition = cmp.Or(reason.cover.Condition, r.Name)
	if r.perLoop {
		reason.cover.Condition += ":" + loop
		reason.cover.Loop = loop
	}
	return reason
}

// The rest completes the rules of one family.

const (
	workAlone = "Do this work yourself, without a new agent, or end your turn and say what is left."
	finishUp  = "Bring the work to a safe point now, and say what is done and what is left."
)

// asksAboutAgents is for a rule that asks before a new agent, and refuses it where nobody can answer.
func asksAboutAgents(r Rule) Rule {
	r = refusesAgents(r)
	r.Attended = Ask
	r.declined = Refuse
	r.ask = (*decision).askAboutAgents
	r.approves = true
	return r
}

func refusesAgents(r Rule) Rule {
	r.Attended = Refuse
	r.Unattended = Refuse
	r.LiftGroup = AgentLimits
	r.advice = cmp.Or(r.advice, workAlone)
	return r
}

// asksAboutPrompt is for a rule that asks before a costly prompt, and drops it where nobody can answer.
func asksAboutPrompt(r Rule) Rule {
	r.gates = atPrompt
	r.Attended = Ask
	r.Unattended = Drop
	r.declined = Drop
	r.LiftGroup = ContextLimits
	r.remedy = "Use /compact or /clear first."
	r.question = "Send the prompt?"
	r.options = []Option{{"Cancel", No}, {"Compact, then send", CompactFirst}, {"Send", Yes}}
	return r
}

// asksToGoOn is for a rule that asks whether a running loop may go on.
func asksToGoOn(r Rule) Rule {
	r.Attended = Ask
	r.declined = Stop
	r.LiftGroup = AllLimits
	r.question = "Go on?"
	r.yesBuys = cmp.Or(r.yesBuys, "begins this count again")
	r.options = []Option{{"Stop", No}, {"Go on", Yes}}
	return r
}
