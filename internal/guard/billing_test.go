package guard_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "agent-guard/internal/guard"
)

// billed is a main loop whose harness gives its own total, as Claude Code does.
type billed struct {
	*loop
	total float64
	// asked is the model in its requests, and answers the one in its responses. The price list knows Claude's.
	asked, answers string
	usage          Usage
}

func withTotal(main *loop) *billed {
	main.serial++
	main.pid = main.serial
	main.send(Event{Kind: SessionStart, TotalUSD: new(0.0)})
	return &billed{loop: main, asked: "claude-opus", answers: "claude-opus", usage: Usage{CacheRead: 20_000}}
}

func (b *billed) gate() outcome {
	return b.send(Event{Kind: RequestGate, Ticket: b.world.id("r"), Model: b.asked})
}

// dollar is a step of healthy work that costs a dollar by the harness's figure.
func (b *billed) dollar() outcome {
	request := b.gate()
	if request.Action != Allow {
		return request
	}
	b.pass(2 * time.Second)
	b.total++
	response := Event{
		Kind: Response, Model: b.answers, Usage: &b.usage, Windows: b.windows,
		TotalUSD: new(b.total), PricedAsClaude: true,
	}
	if strings.Contains(b.answers, "claude") {
		response.Price = Price{USD: 1, Known: true}
	}
	b.send(response)
	b.callGate(b.word()).gives("ok")
	return request
}

func (b *billed) dollars(n int) {
	b.t.Helper()
	for range n {
		b.dollar().is(Allow)
	}
}

func (l *loop) billing() Billing { return l.sessions[l.session].Billing }

func TestBillingFollowsEachResponse(t *testing.T) {
	main := newWorld(t).attended()
	for _, c := range []struct {
		windows []Window
		want    Billing
	}{
		{nil, Metered},
		{main.onPlan(10, 10).windows, OnPlan},
		{[]Window{{Kind: "spend_limit", Percent: 12}}, Metered},
		{main.onPlan(11, 10).windows, OnPlan},
		{nil, Metered},
	} {
		main.windows = c.windows
		main.work()
		equal(t, "billing", main.billing(), c.want)
	}
}

func TestWindowsThatATranscriptTellsLateKeepThePlan(t *testing.T) {
	main := newWorld(t).open(&client{lacks: Lacks{RequestGate: true}}).onPlan(10, 10)
	main.work()
	main.windows = nil
	main.work()
	equal(t, "billing", main.billing(), OnPlan)
}

func TestAFlatStretchIsMeteredOnceItCostsTheBudget(t *testing.T) {
	for setting, want := range map[string]int{"BUDGET_USD=30": 31, "BUDGET_USD=10": 11, "BUDGET_USD=0": 31} {
		main := withTotal(newWorld(t, setting).unattended().onPlan(40, 20))
		n, last := until(main.dollar)
		equal(t, "requests with "+setting, n, want)
		last.is(Stop).says("no plan window rose during")
	}
}

func TestAStretchIsChargedToEverySessionInItAndEndsWithARise(t *testing.T) {
	w := newWorld(t, "DAILY_USD=15")
	person := withTotal(w.attended().onPlan(40, 20))
	nightly := withTotal(w.unattended().onPlan(40, 20))
	person.dollars(11)
	nightly.dollars(16)
	person.dollars(4)
	equal(t, "the person's budget", w.sessions[person.session].Budget.USD, 14)
	nightly.dollar().is(Stop, "daily").says("$16.00")
	equal(t, "the other budget", w.sessions[nightly.session].Budget.USD, 16)
	w.unattended().requestGate().is(Stop, "daily")

	person.onPlan(41, 20)
	person.dollars(1)
	equal(t, "billing", person.billing(), OnPlan)
	nightly.onPlan(41, 20)
	nightly.dollars(5)
	w.unattended().requestGate().is(Allow)
}

func TestFlatWindowsHideNoDollarHoweverSessionsTakeTurns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, "BUDGET_USD=8", "DAILY_USD=1000")
		withTotal(w.attended().onPlan(40, 20)).dollars(1)
		var sessions []*billed
		for range 3 {
			sessions = append(sessions, withTotal(w.unattended().onPlan(40, 20)))
		}
		for _, turn := range rapid.SliceOfN(rapid.IntRange(0, 2), 8, 30).Draw(t, "turns") {
			sessions[turn].dollar()
		}
		spent := 0.0
		for _, s := range sessions {
			s.end()
			equal(t, "the budget", w.sessions[s.session].Budget.USD, s.total)
			equal(t, "within the limit", s.total <= 8, true)
			spent += s.total
		}
		equal(t, "the day's dollars", w.pool.Peer("", w.now).Status(w.policy, w.now).DailyUSD, spent)
	})
}

func TestAStretchAddsToTheDayOnlyWhatWasSpentInIt(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		withTotal(w.unattended().onPlan(0, 20)).dollars(14)
		w.pass(25 * time.Hour)
	}
	n, last := until(withTotal(w.unattended().onPlan(0, 20)).dollar)
	equal(t, "requests", n, 5)
	last.is(Stop, "daily")
}

func TestALargePlanMayStandStillForThreePointsWorth(t *testing.T) {
	main := withTotal(newWorld(t, "DAILY_USD=0").unattended())
	for percent := range 6 {
		main.onPlan(float64(percent), 20)
		main.dollars(20)
	}
	n, last := until(main.dollar)
	equal(t, "requests at $20 a point", 20+n, 62)
	last.is(Stop, "budget")
}

func TestListPricesAloneMeterAStretchOnlyAtAKnownRate(t *testing.T) {
	main := newWorld(t).unattended().onPlan(10, 20)
	main.usd = 1
	for range 100 {
		main.work().is(Allow)
	}
	for percent := range 8 {
		main.onPlan(float64(11+percent), 20).work().is(Allow)
	}
	n, _ := until(main.work)
	equal(t, "requests", n, 30)
}

func TestOverageEndsWithTheFullWindow(t *testing.T) {
	w := newWorld(t, "LIMIT_DENY_PERCENT=0")
	main := w.unattended().onPlan(100, 10)
	main.usd = 1
	_, last := until(main.work)
	last.is(Stop, "daily")
	w.pass(3 * time.Hour)
	main.requestGate().is(Allow)
}

func TestDailyPointsAreThoseOfUnattendedWork(t *testing.T) {
	w := newWorld(t, "BUDGET_PERCENT=0")
	person := w.attended()
	weekly := 0.0
	point := func(l *loop) outcome {
		weekly++
		return l.onPlan(10, weekly).work()
	}
	for range 10 {
		point(person).is(Allow)
	}
	for range 25 {
		session := w.unattended()
		point(session).is(Allow)
		session.end()
		point(person).is(Allow)
	}
	late := w.unattended()
	late.prompt(FromHeadless, "go")
	late.requestGate().is(Stop, "daily").says("25 points of the weekly window")
	w.open(&client{account: "other"}).requestGate().is(Allow)
	w.pass(25 * time.Hour)
	late.requestGate().is(Allow)
}

func TestARiseAfterASilenceCountsAtTheUsualRate(t *testing.T) {
	w := newWorld(t)
	first := w.unattended()
	for percent := range 5 {
		first.onPlan(10, float64(1+percent)).work()
	}
	w.pass(time.Hour)
	w.unattended().onPlan(10, 45).work()
	limits := Survey(w.policy, &w.pool, w, nil, w.now).Limits
	equal(t, "points", math.Round(limits[len(limits)-1].Used), 5)
}

func TestAHiddenKeyIsRememberedBeforeTheFirstRequest(t *testing.T) {
	w := newWorld(t, "DAILY_USD=3")
	main := withTotal(w.unattended())
	main.dollars(3)
	withTotal(main.loop).gate().is(Stop, "daily")
	withTotal(w.unattended()).gate().is(Stop, "daily")

	local := withTotal(w.unattended())
	local.asked = "local-coder"
	local.gate().is(Allow)

	w.attended().onPlan(10, 10).work()
	withTotal(w.unattended()).gate().is(Allow)
	withTotal(main.loop).gate().is(Stop, "daily")
}

func TestTheHarnessPricesAnAliasButNotALocalModel(t *testing.T) {
	for asked, want := range map[string]float64{"claude-opus": 3, "local-coder": 0} {
		w := newWorld(t)
		main := withTotal(w.unattended())
		main.asked = asked
		main.answers = "team-large"
		main.dollars(3)
		equal(t, "dollars for "+asked, w.sessions[main.session].USD, want)
	}
}

func TestTokensWithoutAPriceTripDaily(t *testing.T) {
	w := newWorld(t, "BUDGET_TOKENS=100000")
	local := func(main *loop) *billed {
		b := withTotal(main)
		b.asked = "local-coder"
		b.answers = "local-coder"
		return b
	}
	local(w.attended()).dollars(4)
	for range 5 {
		session := local(w.unattended())
		session.dollars(3)
		session.end()
	}
	local(w.unattended()).gate().is(Stop, "daily").says("300k tokens")
	withTotal(w.unattended()).dollars(2)
	w.unattended().send(Event{Kind: RequestGate, Ticket: "r", Model: "local-coder", Price: Price{Known: true}}).is(Allow)
}

func TestThePersonIsToldOnceOfAModelWithoutAPrice(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	main.usd = 0
	main.request()
	main.end().says("has no price")
	main.request()
	equal(t, "notices", len(main.end().Notices), 0)
	w.journalledOnce("unpriced budget")
}

func TestUncachedInputIsARewriteOnlyForClaude(t *testing.T) {
	for model, want := range map[string]Action{"claude-opus": Stop, "other-vendor": Allow} {
		main := withTotal(newWorld(t).unattended())
		main.asked = model
		main.answers = model
		main.usage = Usage{Input: 130_000, CacheRead: 20_000}
		for range 10 {
			main.dollar()
		}
		main.gate().is(want)
	}
}
