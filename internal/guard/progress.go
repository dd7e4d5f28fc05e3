package guard

import (
	"bytes"
	"encoding/binary"
	"time"
)

// Progress follows whether a loop's responses still bring anything new. A call is new if the loop has not had the
// same output from the same call before.
type Progress struct {
	// Memory is the loop's latest calls, entrySize bytes each: the call's fingerprint and its output's.
	Memory []byte `json:"memory,omitempty"`

	// Open means that the latest response, which the next four describe, has not been judged yet.
	Open    bool `json:"open,omitempty"`
	Calls   int  `json:"calls,omitempty"`
	Refused int  `json:"refused,omitempty"`
	New     bool `json:"new,omitempty"`
	// Paced means that one of its calls has repeated an earlier one, at RepeatedAt.
	Paced      bool      `json:"paced,omitempty"`
	RepeatedAt time.Time `json:"repeated_at,omitzero"`

	// Stalled and AllRefused count responses in a row. InTurn is the part of Stalled that lies in this turn.
	Stalled    int64   `json:"stalled,omitempty"`
	InTurn     int64   `json:"in_turn,omitempty"`
	StalledUSD float64 `json:"stalled_usd,omitempty"`
	AllRefused int64   `json:"all_refused,omitempty"`
	// Scheduled means that a schedule began this turn.
	Scheduled bool `json:"scheduled,omitempty"`

	// Answered means that the last response made no call. If the turn goes on all the same, it was Reopened.
	Answered bool `json:"answered,omitempty"`
	Reopened bool `json:"reopened,omitempty"`
}

const (
	// memorySize is how many different calls a loop remembers.
	memorySize = 400
	entrySize  = 8
)

// hasEntry reports whether an entry begins with these bytes.
func (p *Progress) hasEntry(start []byte) bool {
	for at := 0; ; at++ {
		found := bytes.Index(p.Memory[at:], start)
		if found < 0 {
			return false
		}
		at += found
		if at%entrySize == 0 {
			return true
		}
	}
}

// knows reports whether the loop has made this call before, with any output.
func (p *Progress) knows(call uint32) bool {
	return p.hasEntry(binary.BigEndian.AppendUint32(nil, call))
}

// learn remembers a call with its output, and reports whether the two together are new.
func (p *Progress) learn(call, output uint32) bool {
	entry := binary.BigEndian.AppendUint32(nil, call)
	entry = binary.BigEndian.AppendUint32(entry, output)
	if p.hasEntry(entry) {
		return false
	}
	forgotten := max(0, len(p.Memory)-entrySize*(memorySize-1))
	p.Memory = append(p.Memory[forgotten:], entry...)
	return true
}

// charge takes in what a response has cost.
func (p *Progress) charge(usd float64) { p.StalledUSD += usd }

func (p *Progress) beginResponse() {
	p.Reopened = p.Reopened || p.Answered
	p.Open = true
	p.Calls = 0
	p.Refused = 0
	p.New = false
	p.Paced = false
}

// closeResponse judges the loop's last response, now that its calls have their results.
func (d *decision) closeResponse() {
	p := &d.loop.Progress
	if !p.Open {
		return
	}
	p.Open = false
	p.Answered = p.Calls == 0
	if p.Calls > 0 && p.Refused >= p.Calls {
		p.AllRefused++
	} else if p.Calls > 0 {
		p.AllRefused = 0
	}
	if p.New {
		p.advance()
		return
	}
	p.Stalled++
	p.InTurn++
}

// advance notes that something new has come.
func (p *Progress) advance() {
	p.New = true
	p.clearStall()
}

func (p *Progress) clearStall() {
	p.Stalled = 0
	p.InTurn = 0
	p.StalledUSD = 0
}

// restartCounts begins the loop's counts of repeats, refusals and failures again.
func (l *Loop) restartCounts() {
	l.Progress.clearStall()
	l.Progress.AllRefused = 0
	l.Failure = Failure{}
}
