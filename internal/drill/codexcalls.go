package drill

import (
	"encoding/json"
	"fmt"
	"strings"
)

// codexCall translates a call. A tool that Claude Code does not have is taken for one of Codex's tools for agents.
func codexCall(call Call, id string) object {
	script := func(tool string, argument any) object {
		source := fmt.Sprintf("text(await tools.%s(%s))", tool, codexJSON(argument))
		return object{"type": "custom_tool_call", "call_id": id, "namespace": "functions", "name": "exec", "input": source}
	}
	patch := func(change, body string) object {
		return script("apply_patch", fmt.Sprintf("*** Begin Patch\n*** %s File: %s\n%s*** End Patch", change, call.Input["file_path"], body))
	}
	marked := func(mark, argument string) (lines string) {
		for line := range strings.Lines(fmt.Sprint(call.Input[argument])) {
			lines += mark + strings.TrimSuffix(line, "\n") + "\n"
		}
		return lines
	}
	switch call.Tool {
	case "Bash":
		return script("exec_command", object{"cmd": call.Input["command"], "yield_time_ms": 30_000})
	case "Read":
		return script("exec_command", object{"cmd": fmt.Sprintf("cat '%s'", call.Input["file_path"])})
	case "Write":
		return patch("Add", marked("+", "content"))
	case "Edit":
		return patch("Update", "@@\n"+marked("-", "old_string")+marked("+", "new_string"))
	case "Agent":
		call = Call{"spawn_agent", object{"task_name": id, "message": call.Input["prompt"], "fork_turns": "none"}}
	}
	return object{"type": "function_call", "call_id": id, "namespace": "collaboration", "name": call.Tool, "arguments": codexJSON(call.Input)}
}

func codexJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
