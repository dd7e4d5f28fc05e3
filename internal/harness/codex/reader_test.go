package codex

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/history"
)

func entry(kind, payload string, args ...any) string {
	const layout = `{"timestamp":"2026-05-01T10:00:00Z","type":%q,"payload":{%s}}` + "\n"
	return fmt.Sprintf(layout, kind, fmt.Sprintf(payload, args...))
}

func meta(id, forkedFrom string) string {
	return entry("session_meta", `"id":%q,"forked_from_id":%q`, id, forkedFrom)
}

func running(total, last int) string {
	const info = `{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}`
	return entry("event_msg", `"type":"token_count","rate_limits":null,"info":`+info, total, last)
}

func record(thread, id string, input int) string {
	const payload = `"thread_id":%q,"response_id":%q,"usage":{"input_tokens":%d,"cached_input_tokens":1}`
	return entry("token_usage_record", payload, thread, id, input)
}

func TestEachResponseCountsOnce(t *testing.T) {
	type files = map[string]string
	parent := meta("a", "") + running(10, 10) + running(30, 20)
	recorded := meta("a", "") + record("a", "r1", 10) + running(10, 10)
	for name, c := range map[string]struct {
		files   files
		tokens  int64
		skipped int
	}{
		"a total that is sent again": {tokens: 30, files: files{"a.jsonl": parent + running(30, 20)}},
		"a total that goes back":     {tokens: 35, files: files{"a.jsonl": parent + running(5, 5)}},
		"compressed":                 {tokens: 30, files: files{"a.jsonl.zst": parent}},
		"compressed and archived copies": {tokens: 31, files: files{
			"a.jsonl": parent + running(31, 1), "a.jsonl.zst": parent, "../../../../archived_sessions/a.jsonl": parent,
		}},
		"a fork on another day": {tokens: 37, files: files{
			"a.jsonl.zst": parent, "../02/b.jsonl": meta("b", "a") + parent + running(37, 7),
		}},
		"like siblings that begin at zero": {tokens: 38, files: files{
			"a.jsonl": parent, "b.jsonl": meta("b", "a") + running(4, 4), "c.jsonl": meta("c", "a") + running(4, 4),
		}},
		"a fork with records": {tokens: 17, files: files{
			"a.jsonl": recorded, "b.jsonl": meta("b", "a") + recorded + record("b", "r2", 7) + running(17, 7),
		}},
		"a remote compaction":    {tokens: 19, files: files{"a.jsonl": recorded + record("a", "r2", 9)}},
		"torn and foreign lines": {tokens: 30, skipped: 2, files: files{"a.jsonl": parent + "[]\n" + running(40, 10)[:70]}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CODEX_HOME", t.TempDir())
			for name, content := range c.files {
				data := []byte(content)
				if strings.HasSuffix(name, packedSuffix) {
					data = packed(t, content)
				}
				writeTranscript(t, name, data)
			}
			expectScan(t, c.tokens, c.skipped)
		})
	}
}

func TestADamagedCompressedFileIsReported(t *testing.T) {
	whole := packed(t, meta("a", "")+running(10, 10))
	for name, data := range map[string][]byte{
		"cut short":      whole[:len(whole)/2],
		"not compressed": []byte(meta("a", "")),
		// A frame's header with a window of 256 MiB, and one empty block.
		"asks for too much memory": {0x28, 0xb5, 0x2f, 0xfd, 0, 18 << 3, 1, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CODEX_HOME", t.TempDir())
			writeTranscript(t, "a.jsonl.zst", data)
			expectScan(t, 0, 1)
		})
	}
}

func TestAReplayAsksWhereTheTerminalWould(t *testing.T) {
	for source, want := range map[string]guard.Action{"cli": guard.Ask, "exec": guard.Stop} {
		t.Setenv("CODEX_HOME", t.TempDir())
		lines := entry("session_meta", `"id":"a","source":%q`, source) + entry("turn_context", `"model":"gpt-5"`)
		for i := range 20 {
			lines += entry("response_item", `"type":"function_call","name":"look","call_id":"c%d","arguments":"{}"`, i)
			lines += record("a", fmt.Sprint("r", i), 100_000)
			lines += entry("response_item", `"type":"function_call_output","call_id":"c%d","output":%q`, i, strings.Repeat("x", i))
		}
		writeTranscript(t, "a.jsonl", []byte(lines))
		h := history.Scan([]*harness.Harness{&Harness}, history.Options{Steps: true})
		did := h.Timeline().Replay(config.Resolve(config.Layer{Values: map[string]string{"BUDGET_USD": "1"}})).Interventions
		if len(did) == 0 || did[0].Rule != "budget" || did[0].Action != want {
			t.Errorf("%s: the replay gives %+v, want %s by budget", source, did, want)
		}
	}
}

func expectScan(t *testing.T, wantTokens int64, wantSkipped int) {
	t.Helper()
	h := history.Scan([]*harness.Harness{&Harness}, history.Options{Steps: true})
	var tokens int64
	for _, spend := range h.Spends {
		tokens += spend.Tokens()
	}
	skipped := h.Skipped.Torn + h.Skipped.Foreign + h.Skipped.Unreadable
	if tokens != wantTokens || skipped != wantSkipped {
		t.Errorf("counted %d tokens and skipped %d, want %d and %d", tokens, skipped, wantTokens, wantSkipped)
	}
}

func packed(t *testing.T, text string) []byte {
	t.Helper()
	pack := exec.CommandContext(t.Context(), "sh", "-c", `"$(../../../scripts/tool zstd)" -c`)
	pack.Stdin = strings.NewReader(text)
	data, err := pack.Output()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeTranscript(t *testing.T, name string, data []byte) {
	t.Helper()
	path := filepath.Join(configDir(), "sessions/2026/05/01", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}
