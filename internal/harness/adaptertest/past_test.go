package adaptertest

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

// spend returns n responses of 1,000 output tokens each.
func (c *clock) spend(n int) (lines []object) {
	for range n {
		lines = append(lines, c.claudeResponse(fmt.Sprint("msg", c.now.Unix()), claudeUsage(guard.Usage{Output: 1000})))
	}
	return lines
}

func longAgo() *clock { return &clock{time.Now().AddDate(0, 0, -13)} }

func TestAConversationsPastIsNotChargedAsNewSpend(t *testing.T) {
	t.Run("where the start was missed", func(t *testing.T) {
		r := newRig(t, "claude-code")
		r.record(slices.Concat(longAgo().spend(100), newClock().spend(2))...)
		r.hook("Stop", nil)
		equal(t, "responses", len(r.reported(guard.Response)), 2)
	})
	t.Run("where it is copied in after the start", func(t *testing.T) {
		r := newRig(t, "claude-code")
		r.transcript += ".fork"
		r.hook("SessionStart", object{"source": "fork"})
		r.record(slices.Concat(newClock().spend(100), (&clock{firstLineAt.Add(time.Hour)}).spend(2))...)
		r.hook("Stop", nil)
		equal(t, "responses", len(r.reported(guard.Response)), 2)
	})
	t.Run("in an agent that is resumed, but for the response that tells its size", func(t *testing.T) {
		r := newRig(t, "claude-code")
		r.hook("SessionStart", nil)
		r.write(r.claudeAgentTranscript("old"), jsonLines(longAgo().spend(100)...))
		r.hook("SubagentStart", object{"agent_id": "old"})
		equal(t, "responses", len(r.reported(guard.Response)), 1)
	})
}

func (r *rig) claudeAgentTranscript(agent string) string {
	return filepath.Join(filepath.Dir(r.transcript), "s", "subagents", "agent-"+agent+".jsonl")
}

func TestResumeCountsWhatTheLastProcessLeftAndNotWhatWasDoneWithoutHooks(t *testing.T) {
	r := newRig(t, "claude-code")
	r.hook("SessionStart", nil)
	r.record(slices.Concat(newClock().spend(2), (&clock{firstLineAt.Add(24 * time.Hour)}).spend(50))...)
	r.later = 48 * time.Hour
	r.hook("SessionStart", object{"source": "resume"})
	r.record((&clock{firstLineAt.Add(50 * time.Hour)}).spend(1)...)
	r.hook("Stop", nil)
	equal(t, "responses", len(r.reported(guard.Response)), 3)
}

func TestAgentsResultMakesUpForItsLostLastHook(t *testing.T) {
	r := newRig(t, "claude-code", "AGENT_MAX=1")
	r.hook("SessionStart", nil)
	r.hook("PreToolUse", object{"tool_name": "Agent", "tool_use_id": "first"})
	r.hook("SubagentStart", object{"agent_id": "kid"})
	r.write(r.claudeAgentTranscript("kid"), jsonLines(newClock().spend(1)...))
	result := object{"status": "completed", "agentId": "kid"}
	r.hook("PostToolUse", object{"tool_name": "Agent", "tool_use_id": "first", "tool_response": result})
	if responses := r.reported(guard.Response); len(responses) != 1 || responses[0].Loop != "kid" {
		t.Errorf("responses: %v", responses)
	}
	equal(t, "the answer to the next agent", r.hook("PreToolUse", object{"tool_name": "Agent", "tool_use_id": "second"}), "")
}
