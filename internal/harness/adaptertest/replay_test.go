package adaptertest

import (
	"fmt"
	"path/filepath"
	"testing"

	"agent-guard/internal/guard"
)

// codexScript writes a response that runs a script, as versions without usage records do.
func (r *rig) codexScript(c *clock, n int, script, output string, items ...object) {
	id := fmt.Sprint("call", n)
	r.record(c.codexItem("custom_tool_call", object{"name": "exec", "call_id": id, "input": script}))
	for _, item := range items {
		r.record(c.codexEvent("item_completed", object{"item": item}))
	}
	r.record(c.codexItem("custom_tool_call_output", object{"call_id": id, "output": output}))
	r.record(c.codexTotal(guard.Usage{Input: int64(n + 1)}, guard.Usage{Input: 1}))
}

func TestAScriptWithoutItemsIsTheCall(t *testing.T) {
	for name, c := range map[string]struct {
		write func(r *rig, c *clock, n int)
		want  string
	}{
		"new scripts": {write: func(r *rig, c *clock, n int) {
			r.codexScript(c, n, fmt.Sprint("read part", n), "text")
			r.record(c.codexItem("function_call", object{"name": "wait", "call_id": "wait", "arguments": "{}"}))
			r.record(c.codexItem("function_call_output", object{"call_id": "wait", "output": "same"}))
		}},
		"one script again and again": {want: "stop stall", write: func(r *rig, c *clock, n int) {
			r.codexScript(c, n, "read part", "text")
		}},
		"new scripts whose items are all the same": {want: "stop stall", write: func(r *rig, c *clock, n int) {
			item := object{"type": "CommandExecution", "id": fmt.Sprint("item", n), "command": []string{"ls"}}
			r.codexScript(c, n, fmt.Sprint("read part", n), "text", item)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "codex", "PACE_SECONDS=0", "STALL_MAX=8")
			clock := newClock()
			r.record(clock.codexMeta("exec"))
			for n := range 15 {
				c.write(r, clock, n)
			}
			equal(t, "interventions", r.replay(), c.want)
		})
	}
}

func TestReplayGoesByWhatTheHarnessLacks(t *testing.T) {
	codex := func(lastMakesCall bool) string {
		r := newRig(t, "codex", "BUDGET_USD=1")
		c := newClock()
		r.record(c.codexMeta("cli"), c.codexEvent("user_message", object{"message": "go"}))
		r.record(c.codexItem("function_call", object{"name": "a", "call_id": "a"}), c.codexRecord("s", "first", costly))
		if lastMakesCall {
			r.record(c.codexItem("function_call", object{"name": "b", "call_id": "b"}))
		}
		r.record(c.codexRecord("s", "last", guard.Usage{Input: 1}), c.codexEvent("task_complete", object{}))
		return r.replay()
	}
	equal(t, "Codex at its terminal", codex(true), "ask budget")
	equal(t, "Codex, where no hook meets the last request", codex(false), "")

	r := newRig(t, "claude-code", "BUDGET_USD=1")
	c := newClock()
	r.record(c.claudePrompt("go"), c.claudeResponse("first", claudeUsage(costly)))
	r.record(c.claudeResponse("last", claudeUsage(guard.Usage{Input: 1})))
	equal(t, "Claude Code, whose mod lacks nothing", r.replay(), "ask budget")
}

func TestANestedAgentIsKnownByTheCallThatStartedIt(t *testing.T) {
	for caller, want := range map[string]string{"outer": "refuse depth", "main": ""} {
		r := newRig(t, "claude-code", "DEPTH_MAX=1")
		c := newClock()
		path := func(agent string) string { return filepath.Join(r.home, ".claude/projects/p/s/subagents/agent-"+agent) }
		r.record(c.claudeCall("outer", "Agent", object{"prompt": "outer"})...)
		r.write(path("outer")+".jsonl", jsonLines(c.claudeCall("read", "Read", object{})...))
		callerFile := r.transcript
		if caller == "outer" {
			callerFile = path("outer") + ".jsonl"
		}
		r.write(callerFile, jsonLines(c.claudeCall("inner", "Agent", object{"prompt": "inner"})...))
		r.write(path("inner")+".jsonl", jsonLines(c.claudeCall("list", "Glob", object{})...))
		for _, agent := range []string{"outer", "inner"} {
			r.write(path(agent)+".meta.json", jsonLines(object{"toolUseId": agent}))
		}
		equal(t, "an agent of "+caller, r.replay(), want)
	}
}

func TestATeammateIsNoPerson(t *testing.T) {
	const message = `<teammate-message teammate_id="tester">Done</teammate-message>`
	for prompt, want := range map[string]struct {
		origin guard.Origin
		replay string
	}{
		message: {guard.FromNotification, "ask budget"},
		"Another Claude session sent a message:\n" + message: {guard.FromNotification, "ask budget"},
		"What does " + message + " mean?":                    {guard.FromPerson, ""},
	} {
		r := newRig(t, "claude-code", "BUDGET_USD=1")
		r.hook("UserPromptSubmit", object{"prompt": prompt})
		equal(t, "the origin of "+prompt, r.reported(guard.PromptGate)[0].Origin, want.origin)

		// Only a person's prompt fills the budget again.
		c := newClock()
		r.record(c.claudePrompt("go"), c.claudeResponse("first", claudeUsage(costly)))
		r.record(c.claudePrompt(prompt), c.claudeResponse("second", claudeUsage(guard.Usage{Input: 1})))
		equal(t, "the replay after "+prompt, r.replay(), want.replay)
	}
}
