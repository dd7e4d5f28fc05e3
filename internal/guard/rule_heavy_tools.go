package guard

import (
	"time"

	"agent-guard/internal/words"
)

func init() {
	register(Rule{
		Name: "heavy-tools", Setting: "TOOL_CONTEXT",
		Trips: "A loop with a context of `TOOL_CONTEXT` tokens made `TOOL_MAX` calls within `WINDOW_SECONDS`. " +
			"In an unattended session, the loop is compacted first. If it must wait, its further calls are spaced " +
			"evenly at that rate.",
		Attended: Ask, Unattended: Wait, declined: Stop, LiftGroup: ContextLimits,
		gates: atTool, rank: 110, check: checkHeavyTools,
		stopEnds: atPersonPrompt | atResume, stopRefusesCalls: true, perLoop: true,
		compactsFirst: true, yieldsAtDefault: heavySettings,
		fact: "this loop made %s in the last %s, each re-reading about %s tokens",
		limit: func(p *Policy) []any {
			return []any{words.Count(p.ToolMax, "call", "calls"), words.Duration(p.Window), words.Tokens(p.ToolContext)}
		},
		advice:   "End your turn and say what is left, so that the conversation can be compacted.",
		question: "Go on?",
		options:  []Option{{"Stop", No}, {"Compact now", CompactNow}, {"Go on", Yes}},
	})
}

var heavySettings = []string{"TOOL_CONTEXT", "TOOL_MAX"}

// heavyYes is the longest that a yes to heavy tool calls lasts.
const heavyYes = time.Hour

func checkHeavyTools(d *decision) *Reason {
	p := d.policy
	loop := d.loop
	calls := loop.HeavyCalls.count(d.now, p.Window)
	if !d.isHeavy() || calls < p.ToolMax || d.passesAsCheap(heavySettings...) {
		return nil
	}
	gap := p.Window / time.Duration(p.ToolMax)
	wait := gap - d.now.Sub(loop.HeavyCalls.last()).Abs()
	if wait <= 0 && !d.canAsk() && p.Queue > 0 {
		return nil
	}
	r := tripped(words.Count(calls, "call", "calls"), words.Duration(p.Window), words.Tokens(loop.Context))
	r.wait = wait
	r.cover = cover{Until: d.now.Add(heavyYes), Above: p.ToolContext}
	return r
}

func (d *decision) isHeavy() bool {
	return d.policy.ToolMax > 0 && reached(d.loop.Context, d.policy.ToolContext)
}

func (d *decision) countHeavyCall() {
	if d.isHeavy() {
		d.loop.HeavyCalls.add(d.now, d.policy.Window)
		d.loop.HeavyCalls.keepLast(d.policy.ToolMax)
	}
}
