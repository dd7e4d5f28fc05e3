package guard_test

import (
	"strings"
	"testing"
	"time"

	. "agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

func (l *loop) stateNow() State { return State{Session: l.sessions[l.session], Pool: &l.pool} }

func (l *loop) key() string { return fingerprint.New(nil).Name(l.id) }

// steer gives an order to this agent alone.
func (l *loop) steer(verb string) bool {
	order, _ := ParseOrder([]string{verb}, l.now)
	return l.stateNow().GiveToAgent(l.policy, order, l.key(), l.now)
}

func TestOneAgentIsStoppedWithThoseBelowItEvenUnderALift(t *testing.T) {
	main := newWorld(t, "DEPTH_MAX=2").attended()
	agents := main.agents(2)
	below := agents[0].spawn().started()
	agents[0].work()
	below.work()
	main.command("allow")
	equal(t, "it still ran", agents[0].steer("stop"), true)
	for _, agent := range []*loop{agents[0], below} {
		_, last := until(agent.request)
		last.is(Stop, "stop")
	}
	agents[1].work().is(Allow)
	main.work().is(Allow)
	main.spawn().is(Allow)
	agents[0].end()
	equal(t, "it still ran after its end", agents[0].steer("stop"), false)
}

func TestOneParkedAgentIsReleasedForTenMinutes(t *testing.T) {
	w := newWorld(t, "BURN_PERCENT=0")
	main := w.attended().onPlan(50, 10)
	main.work()
	agents := main.agents(2)
	main.onPlan(99, 10).request()
	released := agents[0].requestGate().is(Wait, "reserve")
	other := agents[1].requestGate().is(Wait, "reserve")

	agents[0].steer("allow")
	released.again().is(Allow).responded()
	band := other.again().is(Wait, "reserve").Band
	equal(t, "the band tells of it: "+band, strings.Contains(band, "agent 1 released until 09:10"), true)
	w.pass(10 * time.Minute)
	agents[0].requestGate().is(Wait, "reserve")
}

func TestResumeEndsAnAgentsRelease(t *testing.T) {
	main := newWorld(t, "BURN_PERCENT=0").attended().onPlan(50, 10)
	main.work()
	agent := main.spawn().started()
	main.onPlan(99, 10).request()
	agent.steer("allow")
	agent.request().is(Allow)
	main.order("resume")
	agent.requestGate().is(Wait, "reserve")
}

func TestPauseSaysThatTheWorkGoesOn(t *testing.T) {
	main := newWorld(t).attended()
	main.command("pause").says("The guard is off in this session until 09:10. The work is not paused").says("`/agent-guard stop`")
	equal(t, "allow's answer", main.command("allow").Text, "All limits are lifted in this session until 09:10.")
}

func TestTheMeterShowsTheTightestWindowOnceItIsWorthAGlance(t *testing.T) {
	for _, c := range []struct {
		// The percentages of the two windows, and again ten minutes later.
		before, after [2]float64
		want          string
	}{
		{[2]float64{10, 10}, [2]float64{45, 11}, ""},
		{[2]float64{69, 69}, [2]float64{69, 69}, ""},
		{[2]float64{72, 30}, [2]float64{72.9, 30}, "5-hour window 72% · resets 12:00"},
		{[2]float64{72, 80}, [2]float64{72, 80}, "weekly window 80% · resets Thu 09:00"},
		{[2]float64{49, 80}, [2]float64{60, 80}, "5-hour window 60% · may fill by 09:50 · resets 12:00"},
		{[2]float64{49, 100}, [2]float64{60, 100}, "weekly window 100% · resets Thu 09:00"},
	} {
		w := newWorld(t)
		main := w.attended()
		main.command("allow 1h")
		main.onPlan(c.before[0], c.before[1]).request()
		w.pass(10 * time.Minute)
		main.onPlan(c.after[0], c.after[1]).request()
		equal(t, "the meter", strings.TrimPrefix(main.stateNow().Meter(w.now), "agent-guard: "), c.want)
		w.pass(4 * 24 * time.Hour)
		equal(t, "the meter after the resets", main.stateNow().Meter(w.now), "")
	}
}

func TestAnAgentsCostIsInDollarsOnlyWhereTheyArePaid(t *testing.T) {
	w := newWorld(t)
	for want, main := range map[string]*loop{"est. $0.01": w.attended(), "20k tokens in all": w.attended().onPlan(10, 10)} {
		main.account = want
		main.work()
		agents := main.agents(2)
		agents[0].work()
		costs := main.stateNow().Costs(w.policy, []string{"a ticket", agents[0].key(), agents[1].key()}, w.now)
		equal(t, "the costs", strings.Join(costs, "|"), "|"+want+"|")
	}
}

func TestTheMeterNeverForecastsPastTheReset(t *testing.T) {
	w := newWorld(t)
	main := w.attended()
	main.command("allow 1h")
	main.resetIn(14*time.Minute, 50).request()
	w.pass(10 * time.Minute)
	main.resetIn(4*time.Minute, 90).request()
	meter := main.stateNow().Meter(w.now)
	equal(t, "the meter", meter, "agent-guard: 5-hour window 90% · may fill before it resets at 09:14")
}

func TestALiftComesEarlyInTheBand(t *testing.T) {
	main := newWorld(t).attended()
	main.agents(2)
	main.command("priority high")
	band := main.command("pause").Band
	equal(t, "the band", band, "agent-guard: 2 agents running · all limits lifted until 09:10 · high priority")
}

func TestAnOrderWithAnotherSessionsNameSaysWhatItCovers(t *testing.T) {
	newWorld(t).attended().command("stop shop").is(Refuse).says("use: stop, which covers this session")
}

func TestStatusSaysHowMoreAgentsThanTheLimitCanRun(t *testing.T) {
	w := newWorld(t, "AGENT_MAX=2")
	main := w.attended()
	main.command("allow agents")
	main.agents(3)
	slots := Survey(w.policy, &w.pool, w, nil, w.now).Limits[0].Text
	equal(t, "the slots", slots, "3 agents running, 0 queued (limit 2, or 16 if cheap or allowed)")
}
