package guard

import (
	"cmp"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Band is the one line above the prompt. It is empty while there is nothing to say.
func (state State) Band(p *Policy, now time.Time) string {
	s := state.Session
	running := len(s.Starting)
	for id, loop := range s.Loops {
		if id != mainLoop && loop.Slot != "" && !loop.GaveUpSlot {
			running++
		}
	}
	var parts []string
	if running > 0 {
		text := words.Count(running, "agent", "agents") + " running"
		if !s.lifted(AgentLimits, now) {
			text += " (" + state.Pool.freeSlotsText(p) + ")"
		}
		parts = append(parts, text)
	}
	parts = append(parts, s.holds(p, cmp.Or(state.Original, s), now)...)
	if len(parts) == 0 {
		return ""
	}
	return words.Prefix + strings.Join(parts, " · ")
}

func (p *Pool) freeSlotsText(policy *Policy) string {
	if free := p.SlotsShown(policy) - p.Running(); free > 0 {
		return words.Count(free, "slot", "slots") + " free"
	}
	return "no slot free"
}
