package guard_test

import (
	"math"
	"testing"
	"time"

	. "agent-guard/internal/guard"
)

// account is a plan whose readings move in whole points.
type account struct {
	main   *loop
	points float64
}

// spend sends n requests, each of which costs usd and takes that many points of the 5-hour window.
func (a *account) spend(n int, usd, points float64) {
	for range n {
		a.points += points
		a.main.usd = usd
		a.main.onPlan(math.Floor(a.points), 10).work().is(Allow)
	}
}

func (a *account) hasRate(want float64) {
	a.main.t.Helper()
	got, known := PointsPerUSD(&a.main.pool, a.main.sessions[a.main.session], FiveHour)
	if known != (want > 0) || math.Abs(got-want) > want/10 {
		a.main.t.Fatalf("got %v points a dollar (known: %v), want %v", got, known, want)
	}
}

func TestRateIsLearnedFromReadingsInWholePoints(t *testing.T) {
	for _, pointsPerRequest := range []float64{0.1, 0.35, 0.7, 1, 2.5} {
		a := &account{main: newWorld(t).attended(), points: 3.9}
		a.spend(2, 0.5, pointsPerRequest)
		a.hasRate(0)
		a.spend(int(12/pointsPerRequest), 0.5, pointsPerRequest)
		a.hasRate(2 * pointsPerRequest)
	}
}

func TestRateIgnoresWorkElsewhereAndWorkOffThePlan(t *testing.T) {
	a := &account{main: newWorld(t).attended()}
	a.spend(20, 1, 0.25)
	a.spend(1, 1, 9)
	a.hasRate(0.25)
	a.spend(20, 1, 0)
	a.spend(4, 1, 0.25)
	a.hasRate(0.25)
	for range 12 {
		a.main.pass(11 * time.Minute)
		a.spend(1, 1, 3)
	}
	a.hasRate(0.25)
}
