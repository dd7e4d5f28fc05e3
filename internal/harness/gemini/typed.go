package gemini

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness/transcript"
)

// typedLog is the terminal interface's log of what was typed in a project. A headless client writes none of it.
const typedLog = "logs.json"

// wasTyped reports whether a session was worked at a terminal, given the times of its start and its first prompt.
// After /clear the log goes on under the earlier session's id, so an entry between those times counts too.
func wasTyped(project, session string, startedAt, promptedAt int64) bool {
	log, _ := os.ReadFile(filepath.Join(project, typedLog))
	return slices.ContainsFunc(gjson.ParseBytes(log).Array(), func(entry gjson.Result) bool {
		at := transcript.Time([]byte(entry.Get("timestamp").Str))
		return entry.Get("sessionId").Str == session || startedAt < at && at <= promptedAt
	})
}
