package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"agent-guard/internal/harness"
	"agent-guard/internal/history"
)

func entry(kind, payload string, args ...any) string {
	return fmt.Sprintf(`{"timestamp":"2026-05-01T10:00:00Z","type":%q,"payload":{%s}}`+"\n", kind, fmt.Sprintf(payload, args...))
}

func meta(id, forkedFrom string) string {
	return entry("session_meta", `"id":%q,"forked_from_id":%q`, id, forkedFrom)
}

func running(total, last int) string {
	return entry("event_msg", `"type":"token_count","rate_limits":null,"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}`, total, last)
}

func record(thread, id string, input int) string {
	return entry("token_usage_record", `"thread_id":%q,"response_id":%q,"usage":{"input_tokens":%d,"cached_input_tokens":1}`, thread, id, input)
}

func TestEachResponseCountsOnce(t *testing.T) {
	parent := meta("a", "") + running(10, 10) + running(30, 20)
	recorded := meta("a", "") + record("a", "r1", 10) + running(10, 10)
	for name, c := range map[string]struct {
		files   map[string]string
		tokens  int64
		skipped int
	}{
		"a total that is sent again": {files: map[string]string{"a.jsonl": parent + running(30, 20)}, tokens: 30},
		"a total that goes back":     {files: map[string]string{"a.jsonl": parent + running(5, 5)}, tokens: 35},
		"compressed":                 {files: map[string]string{"a.jsonl.zst": parent}, tokens: 30},
		"compressed and archived copies": {
			files: map[string]string{"a.jsonl": parent + running(31, 1), "a.jsonl.zst": parent, "../../../../archived_sessions/a.jsonl": parent}, tokens: 31,
		},
		"a fork on another day": {files: map[string]string{"a.jsonl.zst": parent, "../02/b.jsonl": meta("b", "a") + parent + running(37, 7)}, tokens: 37},
		"like siblings that begin at zero": {
			files: map[string]string{"a.jsonl": parent, "b.jsonl": meta("b", "a") + running(4, 4), "c.jsonl": meta("c", "a") + running(4, 4)}, tokens: 38,
		},
		"a fork with records":    {files: map[string]string{"a.jsonl": recorded, "b.jsonl": meta("b", "a") + recorded + record("b", "r2", 7) + running(17, 7)}, tokens: 17},
		"a remote compaction":    {files: map[string]string{"a.jsonl": recorded + record("a", "r2", 9)}, tokens: 19},
		"torn and foreign lines": {files: map[string]string{"a.jsonl": parent + "[]\n" + running(40, 10)[:70]}, tokens: 30, skipped: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CODEX_HOME", t.TempDir())
			for name, content := range c.files {
				writeTranscript(t, filepath.Join(configDir(), "sessions/2026/05/01", name), []byte(content))
			}
			h, tokens := history.Scan([]*harness.Harness{&Harness}, history.Options{Steps: true}), int64(0)
			for _, spend := range h.Spends {
				tokens += spend.Tokens()
			}
			if skipped := h.Skipped.Torn + h.Skipped.Foreign + h.Skipped.Unreadable; tokens != c.tokens || skipped != c.skipped {
				t.Errorf("counted %d tokens and skipped %d, want %d and %d", tokens, skipped, c.tokens, c.skipped)
			}
		})
	}
}

func writeTranscript(t *testing.T, path string, data []byte) {
	t.Helper()
	if strings.HasSuffix(path, packedSuffix) {
		packer, err := zstd.NewWriter(nil)
		if err != nil {
			t.Fatal(err)
		}
		data = packer.EncodeAll(data, nil)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}
