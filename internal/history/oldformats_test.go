package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/copilot"
	"agent-guard/internal/harness/gemini"
)

// scanFiles scans a home that holds these files.
func scanFiles(t *testing.T, source *harness.Harness, files map[string]string) *History {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("COPILOT_HOME", "")
	t.Setenv("GEMINI_CLI_HOME", "")
	for name, text := range files {
		writeFile(t, filepath.Join(home, name), text)
	}
	return Scan([]*harness.Harness{source}, Options{})
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func counts(t Totals) string {
	return fmt.Sprintf("%d requests, %d in, %d cached, %d out, %d unfinished", t.Requests, t.Input, t.CacheRead, t.Output, t.Unfinished)
}

// copilotEvents gives each event an id, and a time 12 hours after the last.
func copilotEvents(events ...string) (text string) {
	for i, event := range events {
		at := time.Date(2026, 6, 1, 12*i, 0, 0, 0, time.UTC).Format(time.RFC3339)
		text += fmt.Sprintf(`{%s,"id":"e%d","timestamp":%q}`+"\n", event, i, at)
	}
	return text
}

func TestOlderCopilotCountsEachRequestOnce(t *testing.T) {
	const (
		message = `"type":"assistant.message","data":{"model":"gpt-5.4","outputTokens":10}`
		resume  = `"type":"session.resume","data":{}`
		record  = `"type":"session.usage_record","data":{"usage":{"model":"gpt-5.4","inputTokens":1000,"cacheReadTokens":900,"outputTokens":10}}`
	)
	shutdown := func(n int) string {
		return fmt.Sprintf(`"type":"session.shutdown","data":{"modelMetrics":{"gpt-5.4":{"requests":{"count":%d},`+
			`"usage":{"inputTokens":%[1]d000,"cacheReadTokens":%d,"outputTokens":%[1]d0,"reasoningTokens":5}}}}`, n, 900*n)
	}
	whole := func(n int64) string {
		return counts(Totals{Requests: n, Input: 100 * n, CacheRead: 900 * n, Output: 10 * n})
	}
	recordedElsewhere := strings.Replace(shutdown(1), `"data":{`, `"data":{"usageAccountingWatermarks":{"other":1},`, 1)
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"one run":                      {[]string{message, message, shutdown(2)}, whole(2)},
		"a resume that counts on":      {[]string{message, shutdown(1), resume, message, message, shutdown(3)}, whole(3)},
		"a resume that begins again":   {[]string{message, shutdown(1), resume, message, message, shutdown(2)}, whole(3)},
		"a shorter run, begun again":   {[]string{message, message, shutdown(2), resume, message, shutdown(1)}, whole(3)},
		"a resume that did nothing":    {[]string{message, shutdown(1), resume, shutdown(1)}, whole(1)},
		"today's client":               {[]string{message, record, message, record, shutdown(2)}, whole(2)},
		"resumed by today's client":    {[]string{message, shutdown(1), resume, message, record, shutdown(2)}, whole(2)},
		"records that are in a parent": {[]string{message, recordedElsewhere}, whole(0)},
		"no shutdown":                  {[]string{message, message}, "2 requests, 0 in, 0 cached, 20 out, 2 unfinished"},
		"a crash between two runs": {
			[]string{message, shutdown(1), resume, message, resume, message, shutdown(2)},
			"3 requests, 200 in, 1800 cached, 30 out, 1 unfinished",
		},
	} {
		text := copilotEvents(c.events...)
		h := scanFiles(t, &copilot.Harness, map[string]string{
			".copilot/session-state/a/events.jsonl": text, ".copilot/session-state/fork/events.jsonl": text,
		})
		if got := counts(Sum(h.Spends)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestOlderCopilotsTotalFallsOnTheDaysOfItsResponses(t *testing.T) {
	const message = `"type":"assistant.message","data":{}`
	const shutdown = `"type":"session.shutdown","data":{"modelMetrics":{"gpt-5.4":` +
		`{"requests":{"count":3},"totalNanoAiu":300000000000,"usage":{"inputTokens":400001}}}}`
	h := scanFiles(t, &copilot.Harness, map[string]string{
		".copilot/session-state/a/events.jsonl": copilotEvents(message, message, message, `"type":"abort","data":{}`, shutdown),
	})
	var got []string
	for _, day := range h.Groups("day", time.UTC) {
		got = append(got, fmt.Sprintf("%s $%.2f", day.Key, day.USD))
	}
	expect(t, "days", got, "[2026-06-01 $2.00 2026-06-02 $1.00]")
	expect(t, "input", Sum(h.Spends).Input, "400001")
	expect(t, "long requests", h.Causes(h.Spends).Long().Requests, "0")
}

func TestGeminisOlderChatsCountOnce(t *testing.T) {
	response := func(id string) string {
		return `{"id": "` + id + `", "type": "gemini", "timestamp": "2026-01-05T10:00:00.000Z", "model": "gemini-2.5-pro",` +
			` "tokens": {"input": 1000, "cached": 900, "output": 7, "thoughts": 3, "tool": 0, "total": 1010}}`
	}
	chat := "{\n  \"sessionId\": \"s1\",\n  \"messages\": [\n    " + response("a") + ",\n    " + response("b") + "\n  ]\n}\n"
	const old = ".gemini/tmp/work/chats/session-1.json"
	for name, c := range map[string]struct {
		files          map[string]string
		requests, torn int64
	}{
		"alone":            {map[string]string{old: chat, ".gemini/tmp/work/logs.json": "[]"}, 2, 0},
		"saved on Windows": {map[string]string{old: "\ufeff" + strings.ReplaceAll(chat, "\n", "\r\n")}, 2, 0},
		"cut short":        {map[string]string{old: chat[:len(chat)-30]}, 1, 1},
		"resumed": {map[string]string{
			old: chat, old + "l": strings.Join([]string{`{"sessionId":"s1"}`, response("a"), response("b"), response("c")}, "\n"),
		}, 3, 0},
	} {
		h := scanFiles(t, &gemini.Harness, c.files)
		n := c.requests
		expect(t, name, counts(Sum(h.Spends)), counts(Totals{Requests: n, Input: 100 * n, CacheRead: 900 * n, Output: 10 * n}))
		expect(t, name+": torn", h.Skipped.Torn+h.Skipped.Foreign, fmt.Sprint(c.torn))
		expect(t, name+": session", h.Groups("session", time.UTC)[0].Key, "s1")
	}
}
