package guard

import (
	"fmt"
	"strings"
)

// band is the one line above the prompt. It is empty while there is nothing to say.
func (d *decision) band() string {
	s := d.session
	running := len(s.Starting)
	for id, loop := range s.Loops {
		if id != mainLoop && loop.Slot != "" {
			running++
		}
	}
	var parts []string
	if running > 0 {
		parts = append(parts, fmt.Sprintf("%s running (%d of %d slots)", Count(running, "agent", "agents"), d.pool.Running(), d.AgentMax))
	}
	parts = append(parts, s.holds(d.Policy, d.now)...)
	if len(parts) == 0 {
		return ""
	}
	return prefix + strings.Join(parts, " · ")
}
