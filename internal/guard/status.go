package guard

import (
	"time"
)

// Status is the state as a person wants to read it.
type Status struct {
	Mode     Mode            `json:"mode"`
	Windows  []WindowStatus  `json:"windows"`
	Limits   []Use           `json:"limits"`
	Sessions []SessionStatus `json:"sessions"`
	// Machines is all that share the pool. Disconnected is why the others are out of reach, if they are.
	Machines     []MachineStatus `json:"machines,omitempty"`
	Disconnected string          `json:"store_fault,omitempty"`
	// Holds are the orders in force for every session.
	Holds []string `json:"holds"`
	// Paused means that one of them lifts all limits.
	Paused bool `json:"paused,omitempty"`
}

// MachineStatus is one machine's part of a shared pool.
type MachineStatus struct {
	Name     string    `json:"name"`
	This     bool      `json:"this_machine,omitempty"`
	Seen     time.Time `json:"seen"`
	Running  int64     `json:"running"`
	Queued   int       `json:"queued"`
	Starts   int64     `json:"starts"`
	DailyUSD float64   `json:"estimated_daily_usd"`
	// DailyPoints is what its unattended sessions have taken of weekly windows.
	DailyPoints float64 `json:"daily_points,omitempty"`
}

// Status describes the machine.
func (peer Peer) Status(p *Policy, now time.Time) MachineStatus {
	pool := &Pool{}
	pool.Gather(p, []Peer{peer}, now)
	points := 0.0
	for _, plan := range peer.Plans {
		points += plan.Daily.sum(now, day)
	}
	return MachineStatus{
		Name:        peer.Name,
		Seen:        peer.Seen,
		Running:     pool.Running(),
		Queued:      len(pool.Elsewhere.Queue),
		Starts:      pool.starts(now, p.Window),
		DailyUSD:    pool.daily(now),
		DailyPoints: points,
	}
}

// WindowStatus is a plan window with its forecast.
type WindowStatus struct {
	Harness string `json:"harness"`
	Window
	// FullAt is when the window fills at its recent pace, if that is before its reset.
	FullAt time.Time `json:"full_at,omitzero"`
	// Pace is set for a weekly window.
	Pace *PaceStatus `json:"even_pace,omitempty"`
}

// Use is how much of a rule's limit is used. A limit of 0 is off, but for concurrency.
type Use struct {
	Rule  string  `json:"rule"`
	Used  float64 `json:"used"`
	Limit float64 `json:"limit"`
	// Text says the same in words.
	Text string `json:"text"`
}

// SessionStatus is one live session.
type SessionStatus struct {
	ID string `json:"id"`
	// Name, Folder and Title are not in the state. Whoever shows the status may look them up.
	Name   string `json:"name,omitempty"`
	Folder string `json:"folder,omitempty"`
	Title  string `json:"title,omitempty"`

	Process  Process   `json:"-"`
	Opened   time.Time `json:"opened"`
	Priority Priority  `json:"priority"`
	Harness  string    `json:"harness"`
	Attended bool      `json:"attended"`
	Billing  Billing   `json:"billing,omitempty"`
	// Root is the session from inside which this one was started.
	Root   string   `json:"root,omitempty"`
	USD    float64  `json:"estimated_usd"`
	Budget Use      `json:"budget"`
	Holds  []string `json:"holds"`
	// Paused means that all its limits are lifted.
	Paused bool `json:"paused,omitempty"`
	// Loops is in the order of a tree: each loop is followed by its agents.
	Loops []LoopStatus `json:"loops"`
}

// LoopStatus is one live loop.
type LoopStatus struct {
	// Key is the fingerprint of an agent's id, by which its Task is looked up.
	Key  string `json:"-"`
	Task string `json:"task,omitempty"`

	Name     string  `json:"name"`
	Depth    int64   `json:"depth"`
	State    string  `json:"state"`
	Model    string  `json:"model,omitempty"`
	Context  int64   `json:"context"`
	Requests int64   `json:"requests"`
	Tokens   int64   `json:"tokens"`
	USD      float64 `json:"estimated_usd"`

	RequestsPerMinute float64 `json:"requests_per_minute"`
	TokensPerMinute   float64 `json:"tokens_per_minute"`
	USDPerMinute      float64 `json:"estimated_usd_per_minute"`
}
