package guard

import "time"

// Task is a session's work since a person last spoke.
type Task struct {
	// FromUSD is what the session had cost before.
	FromUSD float64 `json:"from_usd,omitempty"`
	// SpawnedAt is when a workflow last brought a new agent to the gate.
	SpawnedAt time.Time `json:"spawned_at,omitzero"`
	Approval  *Approval `json:"approval,omitempty"`
}

// personSpoke begins a new task: what was counted, refused or stopped until now holds no longer.
func (d *decision) personSpoke() {
	s := d.session
	d.refillBudget()
	s.clearStops()
	d.forgetStopAlerts()
	s.forgetAnswers(func(a Answer) bool { return a.Choice == No })
	d.original.mendFuse()
	s.Task.FromUSD = s.familyUSD()
	if approval := s.Task.Approval; approval != nil {
		approval.Outlived = true
		approval.Expected = 0
	}
}

// familyUSD is what the session has cost, with its child processes.
func (s *Session) familyUSD() float64 { return s.USD + s.ChildUSD }

func (d *decision) taskUSD() float64 { return d.session.familyUSD() - d.session.Task.FromUSD }

// The counts up to which cheap work passes unasked. Approved work runs as many at once.
const (
	manyAtOnce = 16
	manyStarts = 24
)

// passesAsCheap reports whether a counting rule with these settings lets the work through unasked. It does while a
// person is there, the settings are at their defaults, and the stake is low.
func (d *decision) passesAsCheap(settings ...string) bool {
	if !d.session.watched() || !d.policy.atDefault(settings...) {
		return false
	}
	usd, known := d.stake()
	return known && usd < d.cheapUSD()
}

// isCostly reports whether the stake is known to be worth a question to somebody who is there.
func (d *decision) isCostly() bool {
	usd, known := d.stake()
	return known && usd >= d.cheapUSD() && d.session.attended()
}

// stake is what the task has cost, plus what its waiting agents are expected to cost.
func (d *decision) stake() (usd float64, known bool) {
	waiting := d.newWork()
	spentUnpriced := d.loop.Tokens > 0 && d.loop.USD == 0
	return d.taskUSD() + waiting.usd, !waiting.unpriced && !spentUnpriced
}

// cheapUSD is the stake from which work is worth a question.
func (d *decision) cheapUSD() float64 {
	p := d.policy
	window := d.shortestWindow()
	if window == nil || p.AskAboveUSD == 0 {
		return p.AskAboveUSD
	}
	if rate, known := d.pointsPerUSD(window.Kind); known {
		return p.AskAbovePercent / rate
	}
	if p.AskAbovePercent == 0 {
		return 0
	}
	return p.AskAboveUSD
}

// shortestWindow returns nil for a session that is on no plan.
func (d *decision) shortestWindow() *Reading {
	if reading := d.currentReading(FiveHour); reading != nil {
		return reading
	}
	return d.currentReading(Weekly)
}
