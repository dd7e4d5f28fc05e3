package adaptertest

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// stopTexts is the core's own wording, and one that has nothing in common with it.
var stopTexts = []string{"", "That's enough."}

var costly = guard.Usage{Input: 10, Output: 400_000}

func TestCodexIsInterruptedOnceTheModelHasReadAStopInAnyWording(t *testing.T) {
	for _, text := range stopTexts {
		// Something must take the interrupt in the place of Codex.
		client := exec.CommandContext(t.Context(), "sleep", "30")
		r := newRig(t, "codex", "BUDGET_USD=1")
		r.check(client.Start())
		r.owner, _ = proc.Inspect(client.Process.Pid)
		r.owner.Name = "codex"
		r.stopText = text
		c := newClock()
		r.record(c.codexMeta("exec"))
		r.hook("SessionStart", nil)
		r.record(c.codexRecord("s", "costly", costly), c.codexTotal(costly, costly))
		call := func(id string) {
			r.record(c.codexItem("function_call", object{"call_id": id}))
			answer := r.hook("PreToolUse", object{"tool_name": "Bash", "tool_use_id": id})
			if !strings.Contains(answer, `"permissionDecision":"deny"`) {
				t.Fatalf("the answer to call %s: %q", id, answer)
			}
		}
		call("first")
		call("second of the same response")
		r.record(c.codexRecord("s", "stopped", guard.Usage{Input: 10}))
		r.record(c.codexItem("function_call_output", object{"call_id": "first", "output": "anything"}))
		equal(t, "it runs before the model has read the stop", proc.Alive(r.owner.Process), true)
		call("third")
		equal(t, "its end", fmt.Sprint(client.Wait()), "signal: interrupt")
	}
}

func TestCopilotEndsTheTurnAtAStopInAnyWording(t *testing.T) {
	for _, text := range stopTexts {
		r := newRig(t, "copilot", "BUDGET_USD=1")
		r.stopText = text
		r.hook("sessionStart", nil)
		r.record(newClock().copilotRecord("", costly))
		lines := strings.Split(r.hook("preToolUse", object{"toolName": "bash", "toolArgs": object{"command": "ls"}}), "\n")
		var decision struct{ ModifiedArgs object }
		r.check(json.Unmarshal([]byte(lines[len(lines)-2]), &decision))
		answer := r.hook("permissionRequest", object{"toolName": "bash", "toolInput": decision.ModifiedArgs})
		equal(t, "the turn ends: "+answer, strings.Contains(answer, `"interrupt":true`), true)

		quoted := object{"command": "echo 'agent-guard: stopped is what it would say'"}
		equal(t, "the answer to a model's own echo", r.hook("permissionRequest", object{"toolInput": quoted}), "")
	}
}
