package pi

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/history"
)

const (
	at       = `"timestamp":"2027-01-04T10:00:00.000Z",`
	header   = `{"type":"session",` + at + `"id":"ID","cwd":"/work"}`
	prompt   = `{"type":"message",` + at + `"message":{"role":"user","content":[{"type":"image","data":"AA"},{"type":"text","text":"Mend it"}]}}`
	response = `{"type":"message",` + at + `"id":"ID","message":{"role":"assistant","model":"own-model","usage":` +
		`{"input":1,"output":20,"reasoning":5,"cacheRead":300,"cacheWrite":4000,"cacheWrite1h":4000,"cost":{"total":0.5}}}}`
	failure = `{"type":"message",` + at + `"message":{"role":"assistant","stopReason":"error","usage":{"input":0,"cost":{"total":0}}}}`
	refresh = `{"type":"usage",` + at + `"id":"a","kind":"cache_warm","model":"own-model","usage":{"cacheRead":50000,"cost":{"total":0.25}}}`
	nested  = `{"type":"message",` + at + `"id":"b","message":{"role":"toolResult","content":"","usage":{"input":600000,"cost":{"total":2}}}}`
)

func inScratchHome(t *testing.T, files map[string]string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv(configVariable, "")
	t.Setenv(sessionsVariable, "~/by-variable")
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// session gives the header and the responses that id, as an upgrade of an old file would give them new ones.
func session(id string, lines ...string) string {
	return strings.ReplaceAll(header+"\n"+strings.Join(lines, "\n"), "ID", id)
}

func TestEveryKindOfSpendCountsOnceInEveryFolder(t *testing.T) {
	inScratchHome(t, map[string]string{
		".pi/agent/settings.json":               "\ufeff" + `{"sessionDir": "~/by-setting"}`,
		".pi/agent/sessions/--work--/t_a.jsonl": session("a", prompt, failure, response),
		"by-variable/t_b.jsonl":                 session("b", prompt, response, refresh),
		"by-setting/t_c.jsonl":                  "\ufeff" + session("c", prompt+"\r", "", response, refresh, nested),
	})
	found := history.Scan([]*harness.Harness{&Harness}, history.Options{Steps: true})
	var tokens int64
	var usd float64
	for _, spend := range found.Spends {
		tokens += spend.Tokens()
		usd += spend.USD
	}
	if len(found.Spends) != 3 || tokens != 654_321 || usd != 2.75 || len(found.Skipped.Examples) > 0 {
		t.Errorf("%d spends of %d tokens and $%v, with %+v skipped", len(found.Spends), tokens, usd, found.Skipped)
	}
}

func TestASessionGoesByItsLatestNameOrItsFirstPrompt(t *testing.T) {
	named := func(name string) string { return `{"type":"session_info",` + at + `"name":"` + name + `"}` }
	inScratchHome(t, map[string]string{
		".pi/agent/sessions/--work--/t_a.jsonl": session("a", prompt, strings.Replace(prompt, "Mend", "Test", 1)),
		".pi/agent/sessions/--work--/t_c.jsonl": session("c", prompt),
		"by-variable/t_b_2.jsonl":               session("b_2", named("Old"), prompt, named("New")),
	})
	var got []string
	for _, name := range findNames(func(id string) bool { return id != "c" }) {
		got = append(got, name.ID+" "+name.Folder+" "+name.Title)
	}
	if want := []string{"a /work Mend it", "b_2 /work New"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTranslateSeesThroughURLsAndTheNamesOfSavedOutputs(t *testing.T) {
	write := guard.Event{Kind: guard.ToolGate, Tool: "write", Input: []byte(`{"path":"file:///work/a%20b"}`)}
	translate(&write)
	if !slices.Equal(write.Writes, []string{"/work/a b"}) {
		t.Errorf("it writes %q", write.Writes)
	}
	first := guard.Event{Kind: guard.ToolResult, Text: "Full output: /tmp/pi-bash-0123456789abcdef.log]"}
	second := guard.Event{Kind: guard.ToolResult, Text: "Full output: /tmp/pi-bash-fedcba9876543210.log]"}
	translate(&first)
	translate(&second)
	if first.Text != second.Text {
		t.Errorf("%q differs from %q", first.Text, second.Text)
	}
}
