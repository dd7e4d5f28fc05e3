package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(refusesAgents(Rule{
		Name: "fuse", Setting: "FUSE_MAX",
		Trips: "A session had agents refused in `FUSE_MAX` responses within `FUSE_SECONDS`. It can then start " +
			"no agent for that long. The block ends early if its cause goes away or you send a prompt.",
		gates: atAgent, rank: 80, check: checkFuse,
		fact:  "after %s to start agents, this session starts none for %s",
		limit: func(p *Policy) []any { return []any{refusedAttempts(p), words.Duration(p.Fuse)} },
	}))
}

func refusedAttempts(p *Policy) string {
	return words.Count(p.FuseMax, "refused attempt", "refused attempts")
}

func checkFuse(d *decision) *Reason {
	if !d.original.fuseIsBlown(d.policy, d.now) {
		return nil
	}
	cause := rulesByName[d.original.FusedBy]
	if cause != nil && !cause.causeIsLasting && !d.stillRefuses(cause) {
		return nil
	}
	left := d.original.FusedAt.Add(d.policy.Fuse).Sub(d.now)
	return tripped(refusedAttempts(d.policy), words.Duration(left))
}

func (d *decision) stillRefuses(rule *Rule) bool {
	r := rule.check(d)
	return r != nil && d.action(&Ticket{}, rule.complete(*r, d.event.Loop)).strength() >= Wait.strength()
}

func (s *Session) mendFuse() {
	s.FusedAt = time.Time{}
	s.FusedBy = ""
	s.RefusedStarts = nil
}

func (s *Session) fuseIsBlown(p *Policy, now time.Time) bool {
	return p.FuseMax > 0 && within(s.FusedAt, now, p.Fuse)
}

// countTowardsFuse takes in a refused attempt. Those that a blown fuse refuses do not prolong it.
func (s *Session) countTowardsFuse(p *Policy, rule string, now time.Time) {
	if s.fuseIsBlown(p, now) {
		return
	}
	s.RefusedStarts.add(now, p.Fuse)
	if reached(int64(len(s.RefusedStarts)), p.FuseMax) {
		s.FusedAt = now
		s.FusedBy = rule
		s.RefusedStarts = nil
	}
}
