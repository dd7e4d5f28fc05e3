package guard

import (
	"time"

	"agent-guard/internal/words"
)

const (
	ruleContextNote = "context-note"
	ruleContext     = "context"
	ruleHeavyTools  = "heavy-tools"
	ruleDormant     = "dormant"

	// heavyYes is the longest that a yes to heavy tool calls lasts.
	heavyYes = time.Hour
)

// asksAboutPrompt completes a rule that asks before a costly prompt, and drops it where nobody can answer.
func asksAboutPrompt(r Rule) *Rule {
	r.Attended, r.Unattended, r.declined, r.LiftGroup = Ask, Drop, Drop, ContextLimits
	r.advice, r.question = "Use /compact or /clear first.", "Send the prompt?"
	r.options = []Option{{"Cancel", No}, {"Compact, then send", CompactFirst}, {"Send", Yes}}
	return &r
}

func contextRules() []*Rule {
	return []*Rule{
		{
			Name: ruleContextNote, Trips: "The conversation passes `CONTEXT_WARN` tokens. The note is given once.",
			Attended: Note, Unattended: Note, LiftGroup: ContextLimits,
			check: func(d *decision) *Reason {
				return trippedIf(d.Loop == mainLoop && reached(d.loop.Context, d.ContextWarn), ruleContextNote, tokenCount(d.loop.Context))
			},
			fact: "this conversation holds %s tokens, and each request reads them all again", limit: func(p *Policy) []any { return []any{words.Tokens(p.ContextWarn)} },
			advice: "Keep this turn bounded: batch your calls, avoid large outputs, and finish at a natural point.",
		},
		asksAboutPrompt(Rule{
			Name: ruleContext, Trips: "A prompt would re-read `CONTEXT_HARD` tokens.",
			check: func(d *decision) *Reason {
				return whileAbove(d.ContextHard, trippedIf(reached(d.loop.Context, d.ContextHard), ruleContext, words.Tokens(d.loop.Context), words.Tokens(d.ContextHard)))
			},
			fact:  "each request would re-read %s tokens, and the limit is %s",
			limit: func(p *Policy) []any { return []any{words.Tokens(p.ContextHard), words.Tokens(p.ContextHard)} },
		}),
		{
			Name: ruleHeavyTools, Trips: "A loop of `TOOL_CONTEXT` tokens made `TOOL_MAX` calls in `WINDOW_SECONDS`. A wait spaces further calls evenly at that rate.",
			Attended: Ask, Unattended: Wait, declined: Stop, LiftGroup: ContextLimits,
			check: (*decision).heavyTools,
			fact:  "this loop made %s in the last %s, each re-reading about %s tokens",
			limit: func(p *Policy) []any {
				return []any{words.Count(p.ToolMax, "call", "calls"), words.Duration(p.Window), words.Tokens(p.ToolContext)}
			},
			advice:   "End your turn and say what is left, so that the conversation can be compacted.",
			question: "Go on?", options: []Option{{"Stop", No}, {"Compact after this turn", CompactLater}, {"Go on", Yes}},
		},
		asksAboutPrompt(Rule{
			Name: ruleDormant,
			Trips: "A prompt to a conversation of `DORMANT_CONTEXT` tokens whose cache has expired: after its real lifetime, " +
				"or `DORMANT_SECONDS` where that is set or the harness does not tell. Unattended, `DORMANT_MAX` such prompts pass in `WINDOW_SECONDS`.",
			check: (*decision).dormant,
			fact:  "the cache has expired after %s of rest, so all %s tokens would be written again at full price",
			limit: func(p *Policy) []any { return []any{words.Duration(p.Dormant), words.Tokens(p.DormantContext)} },
		}),
	}
}

// whileAbove makes a yes to the reason last until the conversation shrinks below the threshold.
func whileAbove(threshold int64, r *Reason) *Reason {
	if r != nil {
		r.cover.Above = threshold
	}
	return r
}

func (d *decision) heavy() bool { return d.ToolMax > 0 && reached(d.loop.Context, d.ToolContext) }

func (d *decision) heavyTools() *Reason {
	calls := d.loop.HeavyCalls.count(d.now, d.Window)
	if !d.heavy() || calls < d.ToolMax {
		return nil
	}
	wait := d.Window/time.Duration(d.ToolMax) - d.now.Sub(d.loop.HeavyCalls.last()).Abs()
	if wait <= 0 && d.unanswered() && d.Queue > 0 {
		return nil
	}
	r := whileAbove(d.ToolContext, tripped(ruleHeavyTools, words.Count(calls, "call", "calls"), words.Duration(d.Window), words.Tokens(d.loop.Context))).inLoop(d.Loop)
	r.wait, r.cover.Until = wait, d.now.Add(heavyYes)
	return r
}

func (d *decision) countHeavyCall() {
	if d.heavy() {
		calls := &d.loop.HeavyCalls
		calls.add(d.now, d.Window)
		*calls = (*calls)[max(0, int64(len(*calls))-d.ToolMax):]
	}
}

// cold reports whether a prompt now would write a large conversation to the cache again.
func (d *decision) cold() bool {
	lifetime := d.Dormant
	if d.loop.CacheSeconds > 0 && !d.DormantChosen {
		lifetime = min(lifetime, time.Duration(d.loop.CacheSeconds)*time.Second)
	}
	return reached(d.loop.Context, d.DormantContext) && lifetime > 0 && !d.loop.CachedAt.IsZero() && d.now.Sub(d.loop.CachedAt) >= lifetime
}

func (d *decision) dormant() *Reason {
	canAsk := d.Origin == FromPerson && !d.unanswered()
	if !d.cold() || !canAsk && d.pool.wakes(d.now, d.Window) < d.DormantMax {
		return nil
	}
	return whileAbove(d.DormantContext, tripped(ruleDormant, words.Duration(d.now.Sub(d.loop.CachedAt)), words.Tokens(d.loop.Context)))
}

// resize notes the loop's new size, and ends whatever lasted until it shrank.
func (d *decision) resize(context int64) {
	before := d.loop.Context
	d.loop.Context = context
	if d.Loop == mainLoop && reached(context, d.ContextHard) && !reached(before, d.ContextHard) {
		d.record(WhatCrossing, Reason{Rule: ruleContext})
	}
	if context < d.ContextWarn {
		d.loop.rearm(ruleContextNote)
	}
	d.session.forgetAnswers(func(a Answer) bool { return a.Cover.Loop == d.Loop && context < a.Cover.Above })
}
