package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

func (l *Log) prompt(after time.Duration, origin guard.Origin) {
	at := aMonday.Add(after).UnixMilli()
	l.steps = append(l.steps, step{kind: promptStep, at: at, origin: uint8(slices.Index(origins, origin))})
}

// respond adds a request whose response makes a new call.
func (l *Log) respond(after time.Duration, model string, usage guard.Usage) {
	at := l.spend(after, model, usage).At
	place := uint64(len(l.requests) - 1)
	l.steps = append(l.steps, step{kind: requestStep, at: at, of: place}, step{kind: responseStep, at: at, of: place},
		step{kind: callStep, at: at, of: place, fingerprint: uint32(place + 1), outline: uint32(place + 1)},
		step{kind: resultStep, at: at, of: place})
}

// work adds requests of $1 on anOpus, a minute apart.
func (l *Log) work(from time.Duration, model string, requests int) {
	for i := range requests {
		l.respond(from+time.Duration(i)*time.Minute, model, guard.Usage{Output: 50_000})
	}
}

// resumeCold adds a prompt after which that many tokens are written again, for $5 a million, and $10 of work.
func (l *Log) resumeCold(after time.Duration, tokens int64) {
	l.prompt(after, guard.FromPerson)
	l.respond(after, anOpus, guard.Usage{CacheWrite: tokens})
	l.respond(after+time.Minute, anOpus, guard.Usage{CacheRead: tokens, Output: 500_000})
}

func resolver(pairs ...string) func(config.Layer) *config.Config {
	own := config.Layer{Source: "test", Values: map[string]string{}, IsOwnFile: true}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		own.Values[name] = value
	}
	return func(top config.Layer) *config.Config { return config.Resolve(own, top) }
}

// stakesIn lists each intervention with what it saves and puts at stake.
func stakesIn(settings string, logs ...*Log) (list []string) {
	for _, one := range historyOf(logs...).Timeline().Replay(resolver(settings)(config.Layer{})).Interventions {
		list = append(list, fmt.Sprintf("%s %s %.2f %.2f", one.Action, one.Rule, one.Saved.USD, one.AtStake.USD))
	}
	return list
}

func TestAStopSavesTheRestOfItsTaskOnce(t *testing.T) {
	l := logOf("claude-code", "s")
	l.Unattended = true
	l.prompt(0, guard.FromHeadless)
	l.work(0, anOpus, 14)
	expect(t, "stakes", stakesIn("BUDGET_USD=10", l), "[stop budget 4.00 0.00]")
	l.work(time.Hour, anOpus, 11)
	expect(t, "a second stop", stakesIn("BUDGET_USD=10", l), "[stop budget 15.00 0.00 stop budget 0.00 0.00]")
}

func TestAQuestionHasAtStakeWhatFollowsUntilTheNextOneOrAPrompt(t *testing.T) {
	l := logOf("claude-code", "s")
	l.prompt(0, guard.FromPerson)
	l.work(0, anOpus, 23)
	l.prompt(time.Hour, guard.FromPerson)
	l.work(time.Hour, anOpus, 5)
	expect(t, "stakes", stakesIn("BUDGET_USD=10", l), "[ask budget 0.00 10.00 ask budget 0.00 3.00]")
}

func TestAColdResumeHasOnlyItsRewriteAtStake(t *testing.T) {
	l := logOf("claude-code", "s")
	l.resumeCold(0, 440_000)
	l.resumeCold(3*time.Hour, 440_000)
	expect(t, "stakes", stakesIn("BUDGET_USD=0", l), "[ask dormant 0.00 2.20]")
}

func TestARefusedAgentIsAtStakeAndNotSaved(t *testing.T) {
	main, agent := logOf("claude-code", "s"), logOf("claude-code", "s")
	agent.Agent = "a"
	main.prompt(0, guard.FromPerson)
	main.work(0, anOpus, 9)
	agent.work(time.Minute, anOpus, 3)
	expect(t, "stakes", stakesIn("AGENT_MAX=0", main, agent), "[refuse concurrency 0.00 3.00]")
}

func TestWhatHasNoPriceIsSavedInTokens(t *testing.T) {
	l := logOf("claude-code", "s")
	l.Unattended = true
	l.prompt(0, guard.FromHeadless)
	l.work(0, "a-local-model", 13)
	replay := historyOf(l).Timeline().Replay(resolver("BUDGET_TOKENS=500000")(config.Layer{}))
	expect(t, "stakes", replay.Stakes, "{{0 150000} {0 0}}")
}

func TestStakesNameRealRules(t *testing.T) {
	for _, name := range slices.Concat(sessionRules, contextRules, []string{ruleDormant}) {
		if guard.RuleNamed(name) == nil {
			t.Errorf("%s is no rule", name)
		}
	}
}
