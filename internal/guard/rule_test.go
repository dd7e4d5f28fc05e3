package guard_test

import (
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	. "agent-guard/internal/guard"
)

func TestEveryRuleIsDeclaredWhole(t *testing.T) {
	ranks := map[int]string{}
	for _, rule := range Rules {
		if other, taken := ranks[rule.Rank()]; taken {
			t.Errorf("%s has the rank of %s", rule.Name, other)
		}
		ranks[rule.Rank()] = rule.Name
		if stops, declaresEnd := rule.CanStop(); stops && !declaresEnd {
			t.Errorf("%s does not say how its stop ends", rule.Name)
		}
		if rule.Setting != "" && (config.Index(rule.Setting) < 0 || !strings.Contains(rule.Trips, "`"+rule.Setting+"`")) {
			t.Errorf("%s is no setting, or %s does not name it", rule.Setting, rule.Name)
		}
		for action, text := range rule.Explain(newWorld(t).policy).Messages {
			if strings.Contains(text, "%!") {
				t.Errorf("the figures of %s do not fit its %s: %s", rule.Name, action, text)
			}
		}
	}
}

func TestNoteWaitsForAVerdictThatIsRead(t *testing.T) {
	w := newWorld(t, "BUDGET_USD=1")
	agent := w.unattended().spawn().started()
	agent.requestGate()
	call := agent.callGate("work")
	agent.usd = 2
	agent.respond(Usage{Input: 1})
	equal(t, "note", agent.send(Event{Kind: ToolResult, Ticket: call.event.Ticket, NoReply: true}).Note, "")
	agent.requestGate().is(Allow).says("hand back")
}

func TestOnlyAgentsAreHeldWhileTheStateIsFrozen(t *testing.T) {
	policy := newWorld(t).policy
	for _, c := range []struct {
		event Event
		held  time.Duration
		want  Action
	}{
		{Event{Kind: AgentGate}, 0, Wait},
		{Event{Kind: AgentGate}, time.Minute, Refuse},
		{Event{Kind: ToolGate, StartsAgent: true}, time.Second, Wait},
		{Event{Kind: ToolGate}, time.Hour, Allow},
		{Event{Kind: RequestGate}, time.Hour, Allow},
		{Event{Kind: PromptGate}, time.Hour, Allow},
	} {
		equal(t, string(c.event.Kind), Unjudged(policy, &c.event, c.held).Action, c.want)
	}
	equal(t, "observed", Unjudged(newWorld(t, "MODE=observe").policy, &Event{Kind: AgentGate}, 0).Action, Allow)
}
