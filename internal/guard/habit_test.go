package guard_test

import (
	"slices"
	"testing"
	"time"

	"agent-guard/internal/config"
	. "agent-guard/internal/guard"
)

// always returns the label of the option that saves a setting, or "".
func (o outcome) always() string {
	o.loop.t.Helper()
	options := o.is(Ask).Question.Options
	if i := slices.IndexFunc(options, func(o Option) bool { return o.Choice == Always }); i >= 0 {
		return options[i].Label
	}
	return ""
}

// habits has, for each kind of question, a new session that comes to it.
var habits = []struct {
	setting, offer string
	question       func(*loop) outcome
}{
	{"AGENT_MAX=1", "agent_max = 2", func(l *loop) outcome {
		l.agents(1)
		return l.spawn().settled()
	}},
	{"BUDGET_USD=5", "budget_usd = $10", func(l *loop) outcome {
		l.usd = 5.5
		l.work()
		return l.requestGate()
	}},
	{"JOURNAL=on", "context_hard = 650k", func(l *loop) outcome {
		l.context = 620_000
		l.request()
		return l.prompt(FromPerson, "more")
	}},
	{"JOURNAL=on", "ask_above_usd = $25", func(l *loop) outcome {
		l.agents(4)
		l.usd = 20
		l.work()
		return l.spawn().settled()
	}},
}

func (w *world) comeTo(question func(*loop) outcome) outcome {
	w.pass(time.Hour)
	return question(w.attended().able())
}

func TestTheFourthQuestionOffersASettingThatSparesTheFifth(t *testing.T) {
	for _, c := range habits {
		w := newWorld(t, c.setting)
		clear(w.policy.Outranked)
		for range 3 {
			equal(t, "offer", w.comeTo(c.question).answer(Yes).always(), "")
		}
		asked := w.comeTo(c.question).says("said yes to this 3 times")
		equal(t, "offer", asked.always(), "Always (save "+c.offer+")")
		equal(t, "more than four options", len(asked.Question.Options) > 4, false)
		raise := asked.loop.send(Event{Kind: Answered, Ticket: asked.event.Ticket, Choice: Always}).Raise
		asked.again().is(Allow)
		w.policy = newWorld(t, raise.Setting+"="+config.AsText(raise.To)).policy
		w.comeTo(c.question).is(Allow)
	}
}

func TestNoOfferAfterAnotherAnswerOrAMonthOrWhereTheFileHasNoSay(t *testing.T) {
	c := habits[1]
	for name, interruption := range map[string]func(*world){
		"no":       func(w *world) { w.comeTo(c.question).answer(No) },
		"month":    func(w *world) { w.pass(31 * 24 * time.Hour) },
		"variable": func(w *world) { w.policy.Outranked["BUDGET_USD"] = true },
	} {
		w := newWorld(t, c.setting)
		clear(w.policy.Outranked)
		for range 3 {
			w.comeTo(c.question).answer(Yes)
		}
		interruption(w)
		equal(t, "offer after a "+name, w.comeTo(c.question).always(), "")
	}
}
