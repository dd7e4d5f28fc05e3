package adaptertest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

func (r *rig) agentTranscript(agent string) string {
	if r.harness.Name == "gemini" {
		return filepath.Join(filepath.Dir(r.transcript), "s", agent+".jsonl")
	}
	return filepath.Join(filepath.Dir(r.transcript), agent+".jsonl")
}

func (r *rig) codexSpawns(agent, name string) {
	call := object{"tool_name": "spawn_agent", "tool_use_id": "call " + agent, "tool_input": object{"task_name": name}}
	r.hook("PreToolUse", call)
	item := object{"type": "SubAgentActivity", "id": "call " + agent, "agent_thread_id": agent, "agent_path": name}
	r.record(newClock().codexEvent("item_completed", object{"item": item}))
	r.hook("PostToolUse", call)
}

// unfinishedWork makes a harness start one agent and one call that never end. The text is in every prompt, name,
// argument and output.
type unfinishedWork func(r *rig, c *clock, id, text string)

var unfinished = map[string]struct {
	start, end string
	work       unfinishedWork
}{
	"claude-code": {"SessionStart", "SessionEnd", func(r *rig, c *clock, id, text string) {
		r.record(c.claudePrompt(text))
		r.record(c.claudeCall(id, "Agent", object{"prompt": text})...)
		r.hook("PreToolUse", object{"tool_name": "Agent", "tool_use_id": id, "tool_input": object{"prompt": text}})
	}},
	"codex": {"SessionStart", "SessionEnd", func(r *rig, c *clock, id, text string) {
		r.record(
			c.codexEvent("user_message", object{"message": text}),
			c.codexRecord("s", id, guard.Usage{Input: 10}),
			c.codexEvent("item_completed", object{"item": object{"id": id, "exit_code": 1, "aggregated_output": text}}),
		)
		r.codexSpawns(id, text)
		r.hook("PreToolUse", object{"tool_name": "apply_patch", "tool_use_id": id, "tool_input": object{"input": text}})
	}},
	"gemini": {"SessionStart", "SessionEnd", func(r *rig, c *clock, id, text string) {
		arguments := object{"prompt": text}
		scheduled := object{"id": id, "name": "invoke_agent", "args": arguments, "status": "scheduled"}
		r.record(c.geminiMessage(text))
		r.hook("BeforeModel", nil)
		r.record(c.geminiResponse(id, guard.Usage{Input: 10}, scheduled, scheduled))
		r.hook("BeforeTool", object{"tool_name": "invoke_agent", "tool_input": arguments})
		r.write(r.agentTranscript(id), jsonLines(c.geminiMessage("Task: "+text)))
		r.hook("BeforeModel", object{"llm_request": object{"messages": []object{{"content": "Task: " + text}}}})
	}},
	"copilot": {"sessionStart", "sessionEnd", func(r *rig, c *clock, id, text string) {
		r.record(c.copilotLine("user.message", object{"content": text}), c.copilotRecord("", guard.Usage{Input: 10}))
		for range 2 {
			r.hook("preToolUse", object{"toolName": "task", "toolArgs": object{"prompt": text}})
		}
		r.hook("userPromptSubmitted", object{"sessionId": id, "agentId": id, "parentAgentId": "s", "prompt": text})
	}},
}

// noLimits lets any number of agents and calls through.
var noLimits = []string{
	"AGENT_MAX=10000", "ROLLING_MAX=10000", "STALL_MAX=0", "REFUSALS_MAX=0", "SESSION_AGENTS_MAX=0", "TOOL_FAILURE_MAX=0",
}

var memoWords = regexp.MustCompile(`\w+`)

// A guess at a text can be tested against whatever depends on that text and not on the key.
func TestMemosHoldNothingAgainstWhichAGuessCanBeTested(t *testing.T) {
	for name, h := range unfinished {
		t.Run(name, func(t *testing.T) {
			play := func(key, text string) (words []string, cursors []string) {
				r := newRig(t, name, noLimits...)
				r.write(filepath.Join(r.stateDir(), "key"), key)
				r.hook(h.start, nil)
				h.work(r, newClock(), "id", text)
				words = memoWords.FindAllString(r.stored("memo/"), -1)
				// The cursors of several files are in the order of their paths' fingerprints.
				cursors = slices.Sorted(slices.Values(memoWords.FindAllString(r.stored("cursor/"), -1)))
				equal(t, "the text is in the store", strings.Contains(r.stored(""), text), false)
				r.hook(h.end, nil)
				equal(t, "the session's memo after its end", r.stored("memo/session/"), "")
				return words, cursors
			}
			words, cursors := play("one key", "PIN 4711")
			otherText, otherTextCursors := play("one key", "PIN 9362")
			otherKey, _ := play("another key", "PIN 4711")
			for _, word := range words {
				if !slices.Contains(otherText, word) && slices.Contains(otherKey, word) {
					t.Errorf("%q depends on the text, and not on the key", word)
				}
			}
			equal(t, "there are cursors", len(cursors) > 0, true)
			equal(t, "cursors after another text", fmt.Sprint(otherTextCursors), fmt.Sprint(cursors))
		})
	}
}

func TestMemosStopGrowingInALongSession(t *testing.T) {
	const rounds = 70
	for name, h := range unfinished {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, name, noLimits...)
			c := newClock()
			r.hook(h.start, nil)
			sizeAfter := func(from, to int) int {
				for n := from; n < to; n++ {
					h.work(r, c, fmt.Sprintf("id%04d", n), fmt.Sprintf("text %04d", n))
				}
				return len(r.stored("memo/")) + len(r.stored("cursor/"))/len(r.files())
			}
			before := sizeAfter(0, rounds)
			after := sizeAfter(rounds, rounds+30)
			if after > before+before/20+50 {
				t.Errorf("grew from %d to %d bytes", before, after)
			}
		})
	}
}

func (r *rig) files() []transcript.File {
	files, _, _ := r.harness.Transcripts()
	return files
}
