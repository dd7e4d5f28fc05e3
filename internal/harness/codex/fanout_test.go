package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agent-guard/internal/harness/transcript"
)

func TestFanOutIsTheStartsOfTheHooksOwnResponse(t *testing.T) {
	const stamp = `{"timestamp":"2026-10-01T12:00:00Z",`
	const end = stamp + `"type":"event_msg","payload":{"type":"token_count"}}` + "\n"
	start := func(call, arguments string) string {
		const item = `"type":"response_item","payload":{"type":"function_call","name":"spawn_agent","call_id":%q,"arguments":%q}}`
		return stamp + fmt.Sprintf(item, call, arguments) + "\n"
	}
	earlier := start("earlier", `{}`) + end
	own := start("own", `{}`) + start("sibling", `{"model":"small"}`)
	for name, c := range map[string]struct {
		transcript string
		models     []string
		isComing   bool
	}{
		"ended":        {earlier + own + end + start("later", `{}`), []string{"large", "small"}, false},
		"still coming": {earlier + own + stamp, []string{"large", "small"}, true},
		"not written":  {earlier, nil, false},
	} {
		path := filepath.Join(t.TempDir(), "rollout.jsonl")
		if err := os.WriteFile(path, []byte(c.transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		var a adapter
		a.Call = "own"
		a.Model = "large"
		models, isComing := a.fanOutIn(transcript.Tail(path, responseLimit))
		if !slices.Equal(models, c.models) || isComing != c.isComing {
			t.Errorf("%s: got %v and %v, want %v and %v", name, models, isComing, c.models, c.isComing)
		}
	}
}
