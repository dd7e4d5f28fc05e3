package adaptertest

import (
	"fmt"
	"time"

	"agent-guard/internal/guard"
)

// clock stamps lines a second apart.
type clock struct{ now time.Time }

// firstLineAt is after the start of this process, which stands for the harness's, so that the lines count as new.
var firstLineAt = time.Now().UTC().Truncate(time.Second).Add(time.Hour)

func newClock() *clock { return &clock{firstLineAt} }

func (c *clock) tick() time.Time {
	c.now = c.now.Add(time.Second)
	return c.now
}

func claudeUsage(u guard.Usage) object {
	return object{
		"input_tokens": u.Input, "output_tokens": u.Output,
		"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}
}

func (c *clock) claudeLine(kind string, message object) object {
	at := c.tick()
	return object{"type": kind, "uuid": fmt.Sprint("line", at.Unix()), "timestamp": at, "message": message}
}

func (c *clock) claudePrompt(text string) object {
	return c.claudeLine("user", object{"role": "user", "content": text})
}

func (c *clock) claudeResponse(id string, usage object, content ...object) object {
	line := c.claudeLine("assistant", object{"id": id, "model": "claude-opus-5", "usage": usage, "content": content})
	line["requestId"] = "req_" + id
	return line
}

// claudeCall is a response that makes one call, and that call's result.
func (c *clock) claudeCall(id, tool string, input object) []object {
	call := object{"type": "tool_use", "id": id, "name": tool, "input": input}
	result := object{"type": "tool_result", "tool_use_id": id, "content": "same"}
	return []object{
		c.claudeResponse(id, claudeUsage(guard.Usage{Input: 100}), call),
		c.claudeLine("user", object{"role": "user", "content": []object{result}}),
	}
}

func codexUsage(u guard.Usage) object {
	return object{
		"input_tokens": u.Context(), "output_tokens": u.Output,
		"cached_input_tokens": u.CacheRead, "cache_write_input_tokens": u.CacheWrite,
	}
}

func (c *clock) codexLine(kind string, payload object) object {
	return object{"timestamp": c.tick(), "type": kind, "payload": payload}
}

// codexMeta begins a transcript. The source is "exec" or "cli".
func (c *clock) codexMeta(source string) object {
	return c.codexLine("session_meta", object{"id": "s", "source": source})
}

func (c *clock) codexItem(kind string, payload object) object {
	payload["type"] = kind
	return c.codexLine("response_item", payload)
}

func (c *clock) codexEvent(kind string, payload object) object {
	payload["type"] = kind
	return c.codexLine("event_msg", payload)
}

func (c *clock) codexRecord(thread, id string, u guard.Usage) object {
	record := object{"thread_id": thread, "response_id": id, "model": "gpt-6-astra", "usage": codexUsage(u)}
	return c.codexLine("token_usage_record", record)
}

func (c *clock) codexTotal(total, last guard.Usage) object {
	info := object{"total_token_usage": codexUsage(total), "last_token_usage": codexUsage(last)}
	return c.codexEvent("token_count", object{"info": info})
}

func (c *clock) geminiMessage(text string) object {
	at := c.tick()
	return object{"id": fmt.Sprint("message", at.Unix()), "type": "user", "timestamp": at, "content": text}
}

func (c *clock) geminiResponse(id string, u guard.Usage, calls ...object) object {
	tokens := object{"input": u.Context(), "cached": u.CacheRead, "output": u.Output}
	return object{
		"id": id, "type": "gemini", "timestamp": c.tick(), "model": "gemini-2.5-pro", "tokens": tokens, "toolCalls": calls,
	}
}

func (c *clock) copilotLine(kind string, data object) object {
	at := c.tick()
	return object{"type": kind, "id": fmt.Sprint("line", at.Unix()), "timestamp": at, "data": data}
}

func (c *clock) copilotRecord(interaction string, u guard.Usage) object {
	return c.copilotLine("session.usage_record", object{"usage": object{
		"model": "claude-opus-5", "interactionType": interaction, "inputTokens": u.Context(), "outputTokens": u.Output,
		"cacheReadTokens": u.CacheRead, "cacheWriteTokens": u.CacheWrite,
	}})
}
