//go:build record

package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Prompts, instructions and descriptions of tools are their vendors' text, and must not be committed. What is cut
// here besides them is bulk. Read the scripts of a new client before you commit them.

// droppedKinds are the kinds of transcript line that are left out.
var droppedKinds = []string{
	// Claude Code
	"api-request", "api-request-blob", "api-request-shape", "atis-latch", "cost-state", "last-prompt", "tools-used",
	// Codex
	"additional_tools", "thread_settings_applied", "world_state",
	// Copilot CLI
	"assistant.turn_end", "assistant.turn_start", "hook.end", "hook.start", "permission.completed",
	"permission.requested", "session.shutdown", "system.message",
}

// droppedKeys are the fields that are left out, wherever they are.
var droppedKeys = []string{
	// Claude Code
	"hookInfos", "inference_geo", "output_tokens_details", "permissionDecision", "promptId", "rendered", "requestRef",
	"service_tier", "toolUseResult", "userType",
	// Codex
	"base_instructions", "internal_chat_message_metadata_passthrough", "replacement_history",
	"retained_source", "root_turn_id", "sampled_through_sequence", "thread_token_usage", "turn_token_usage",
	// Gemini CLI
	"resultDisplay", "returnDisplay",
	// Copilot CLI
	"accounting", "aiCreditsStatus", "apiEndpoint", "availableToolCount", "byokKind", "cacheDetailsReported",
	"contentFilterTriggered", "customToolCallCount", "frontierSource", "interactionId", "maxOutputTokens",
	"maxPromptTokens", "modelDisplayName", "orphanToolCallCount", "outputTtftMs", "requestBodyBytes",
	"requestBodyEncoding", "requestBodyWireBytes", "timeToFirstTokenMs", "toolRequests", "toolTelemetry",
	"toolTokenCount", "transformedContent", "unmatchedToolResultCount",
	// pi
	"toolsAdded", "sections",
}

const (
	// A line of more words than proseWords is prose, of which keptWords are kept.
	proseWords = 8
	keptWords  = 3
	// A text of more lines than mostLines is cut to its first.
	mostLines = 8
)

// keptLines returns a transcript's lines, scrubbed.
func keptLines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if !dropped(gjson.Parse(line)) {
			kept = append(kept, scrub(line))
		}
	}
	return kept
}

func dropped(line gjson.Result) bool {
	kind := cmp.Or(line.Get("payload.type").Str, line.Get("type").Str)
	if kind == "attachment" {
		return line.Get("attachment.type").Str != "queued_command"
	}
	if line.Get("payload.role").Str == "developer" || line.Get("message.role").Str == "system" {
		return true
	}
	return slices.Contains(droppedKinds, kind) || strings.Contains(line.Raw, "<environment_context>")
}

// scrub cuts a JSON value down to one line without prose. It keeps the order of the fields.
func scrub(text string) string {
	if !gjson.Valid(text) {
		return text
	}
	return scrubValue(gjson.Parse(text))
}

func scrubValue(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, scrubValue(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		for key, field := range value.ForEach {
			if !slices.Contains(droppedKeys, key.Str) {
				parts = append(parts, key.Raw+":"+scrubValue(field))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.Type == gjson.String:
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(withoutProse(value.Str))
		return strings.TrimSpace(quoted.String())
	}
	return value.Raw
}

func withoutProse(text string) string {
	if strings.HasPrefix(text, "{") && gjson.Valid(text) {
		return scrub(text)
	}
	lines := strings.Split(text, "\n")
	if len(lines) > mostLines && !isOurs(text) {
		return withoutProse(lines[0]) + "…"
	}
	for i, line := range lines {
		if words := strings.Fields(line); len(words) > proseWords && !isOurs(line) {
			lines[i] = strings.Join(words[:keptWords], " ") + "…"
		}
	}
	return strings.Join(lines, "\n")
}

// isOurs tells the guard's words, and the scripts with which the drills call Codex's tools.
func isOurs(text string) bool {
	return strings.Contains(text, "agent-guard: ") || strings.HasPrefix(text, "text(await tools.")
}
