package guard

import (
	"math"
	"time"
)

// Pace is how fast a loop spends, as averages that fade.
type Pace struct {
	At       time.Time `json:"at"`
	Requests float64   `json:"requests"`
	Tokens   float64   `json:"tokens"`
	USD      float64   `json:"usd"`
}

// paceMemory is the time over which a pace is averaged.
const paceMemory = time.Minute

// at returns the pace per minute as it stands at a later time.
func (p Pace) at(now time.Time) Pace {
	fade := math.Exp(-now.Sub(p.At).Abs().Seconds() / paceMemory.Seconds())
	return Pace{now, p.Requests * fade, p.Tokens * fade, p.USD * fade}
}

func (p *Pace) add(now time.Time, tokens int64, usd float64) {
	faded := p.at(now)
	*p = Pace{now, faded.Requests + 1, faded.Tokens + float64(tokens), faded.USD + usd}
}
