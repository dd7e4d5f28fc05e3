package drill

import (
	"fmt"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
)

// translateCall takes a tool that Claude Code does not have for one of Codex's tools for agents.
func translateCall(call drill.Call, id string) wire.Object {
	in := call.Input
	switch call.Tool {
	case "Bash":
		return scriptCall(id, "exec_command", wire.Object{"cmd": in["command"], "yield_time_ms": 30_000})
	case "Read":
		return scriptCall(id, "exec_command", wire.Object{"cmd": fmt.Sprintf("cat '%s'", in["file_path"])})
	case "Write":
		return patchCall(id, "Add", in["file_path"], marked("+", in["content"]))
	case "Edit":
		return patchCall(id, "Update", in["file_path"], "@@\n"+marked("-", in["old_string"])+marked("+", in["new_string"]))
	case "update_goal":
		return scriptCall(id, "goals__update_goal", in)
	case "Agent":
		return agentCall(id, "spawn_agent", wire.Object{"task_name": id, "message": in["prompt"], "fork_turns": "none"})
	}
	return agentCall(id, call.Tool, in)
}

func scriptCall(id, tool string, argument any) wire.Object {
	source := fmt.Sprintf("text(await tools.%s(%s))", tool, wire.JSON(argument))
	return wire.Object{
		"type": "custom_tool_call", "call_id": id, "namespace": "functions",
		"name": "exec", "input": source,
	}
}

func patchCall(id, change string, file any, body string) wire.Object {
	patch := fmt.Sprintf("*** Begin Patch\n*** %s File: %s\n%s*** End Patch", change, file, body)
	return scriptCall(id, "apply_patch", patch)
}

func agentCall(id, tool string, arguments wire.Object) wire.Object {
	return wire.Object{
		"type": "function_call", "call_id": id, "namespace": "collaboration",
		"name": tool, "arguments": wire.JSON(arguments),
	}
}

// marked begins each line of a text with a patch's mark.
func marked(mark string, text any) string {
	var lines strings.Builder
	for line := range strings.Lines(fmt.Sprint(text)) {
		lines.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}
