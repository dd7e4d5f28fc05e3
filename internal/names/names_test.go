package names_test

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/proc"
)

const (
	id     = "0d0ef6af-4158-4c3a-8d31-26cd7921f1c2"
	claude = ".claude/projects/-src-shop/"
	prompt = `{"type":"user","message":{"role":"user","content":"Mend the login form"},"cwd":"/src/shop"}` + "\n"
)

func writeHome(t *testing.T, files map[string]string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_DB"} {
		t.Setenv(variable, "")
	}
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

func TestTitlesInClaudeCode(t *testing.T) {
	const generated = `{"type":"ai-title","aiTitle":"Login repair"}` + "\n"
	custom := func(title string) string { return `{"type":"custom-title","customTitle":"` + title + `"}` + "\n" }
	filler := strings.Repeat(`{"type":"assistant","cwd":"/src/shop/web"}`+"\n", 10_000)
	for about, c := range map[string]struct{ transcript, want string }{
		"the first prompt":     {prompt + strings.Replace(prompt, "Mend", "Test", 1), "shop: Mend the login form"},
		"a generated title":    {prompt + generated + filler, "shop: Login repair"},
		"the latest rename":    {prompt + custom("Old") + filler + custom("New") + generated, "shop: New"},
		"a command first":      {strings.Replace(prompt, "Mend", "<command-name>", 1) + prompt, "shop: Mend the login form"},
		"blocks":               {`{"type":"user","message":{"content":[{"type":"image"},{"type":"text","text":"See this"}]}}`, "See this"},
		"a huge prompt":        {strings.Replace(prompt, "Mend", strings.Repeat("x", 1<<20), 1) + `{"type":"last-prompt","lastPrompt":"Go on"}` + "\n" + `{"cwd":"/src/shop"}`, "shop: Go on"},
		"a mark and CRLF":      {"\ufeff\r\n" + strings.ReplaceAll(prompt+generated, "\n", "\r\n"), "shop: Login repair"},
		"control characters":   {prompt + custom(`a\u001b[2Jb\n\tc\u202e`), `shop: a\x1b[2Jb c\u202e`},
		"a joined emoji":       {prompt + custom(`👩\u200d🎨`), "shop: 👩🎨"},
		"a long, wide title":   {prompt + custom(strings.Repeat("漢", 99)), "shop: " + strings.Repeat("漢", 29) + "…"},
		"nothing that is JSON": {"\x00\xff{", "0d0ef6af"},
	} {
		t.Run(about, func(t *testing.T) {
			writeHome(t, map[string]string{claude + id + ".jsonl": c.transcript})
			if got := names.Of(names.Session{Harness: "claude-code", ID: id}).String(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestARowOfTheJournalNamesItsSessionUnlessItsIDFitsSeveral(t *testing.T) {
	writeHome(t, map[string]string{
		claude + id + ".jsonl": prompt, claude + "77777777-a.jsonl": prompt, claude + "77777777-b.jsonl": prompt,
	})
	for session, want := range map[names.Session]string{
		names.InRecord(guard.Record{Harness: "claude-code", Session: "0d0ef6af"}): "shop: Mend the login form",
		names.InRecord(guard.Record{Session: "0d0ef6af"}):                         "shop: Mend the login form",
		names.InRecord(guard.Record{Harness: "codex", Session: "0d0ef6af"}):       "0d0ef6af",
		names.InRecord(guard.Record{Session: "77777777"}):                         "77777777",
		names.InRecord(guard.Record{}):                                            "",
		{Harness: "claude-code", ID: id + "#12-34"}:                               "shop: Mend the login form",
	} {
		if got := names.Of(session).String(); got != want {
			t.Errorf("%+v: got %q, want %q", session, got, want)
		}
	}
}

func TestASessionWithoutFilesGoesByItsProcessFolder(t *testing.T) {
	writeHome(t, nil)
	self, _ := proc.Find(os.Getpid())
	want := "s1"
	if runtime.GOOS == "linux" {
		want = "names"
	}
	if got := names.Of(names.Session{Harness: "custom", ID: "s1", Process: self}).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAgentIsFoundByItsFingerprint(t *testing.T) {
	writeHome(t, map[string]string{
		claude + id + ".jsonl":                                       prompt,
		claude + id + "/subagents/agent-a1.meta.json":                `{"description":"Check the\nparser"}`,
		claude + id + "/subagents/agent-a2.meta.json":                `{"description":"Not wanted"}`,
		claude + id + "/subagents/workflows/wf_1/agent-a3.meta.json": `{"description":"Part 3"}`,
	})
	tasks := names.Of(names.Session{ID: id}).Tasks(strings.ToUpper, "A1", "A3", "A4")
	if tasks["A1"] != "Check the parser" || tasks["A2"] != "" || tasks["A3"] != "Part 3" || tasks["A4"] != "" {
		t.Errorf("got %q", tasks)
	}
}

func TestNamesInTheOtherHarnesses(t *testing.T) {
	const (
		agent   = "01a2e173-9702-7421-9f30-3e9f71bfac35"
		rollout = ".codex/sessions/2027/01/04/rollout-2027-01-04T16-06-18-"
		chats   = ".gemini/tmp/shop/chats/"
		copilot = ".copilot/session-state/" + id
	)
	codex := map[string]string{
		rollout + id + ".jsonl": `{"type":"session_meta","payload":{"cwd":"/src/shop"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":"Mend it"}]}}}`,
		rollout + agent + ".jsonl": `{"type":"session_meta","payload":{"source":{"subagent":{"thread_spawn":{"agent_path":"/root/check"}}}}}`,
	}
	gemini := map[string]string{
		".gemini/tmp/shop/.project_root": "/src/shop\n",
		chats + "session-2027-01-04T16-06-0d0ef6af.jsonl": `{"sessionId":"` + id + `"}
{"id":"1","type":"user","content":[{"text":"<session_context>"}]}
{"id":"2","type":"user","content":[{"text":"Mend it"}]}`,
		chats + id + "/" + agent + ".jsonl": `{"id":"1","type":"user","content":[{"text":"check"}]}`,
	}
	named := func(name string) map[string]string {
		return map[string]string{
			copilot + "/workspace.yaml": "cwd: /src/shop\nname: " + name + "\nuser_named: false\n",
			copilot + "/events.jsonl":   `{"type":"subagent.started","data":{"agentDescription":"check"},"agentId":"` + agent + `"}`,
		}
	}
	with := func(files map[string]string, name, more string) map[string]string {
		files = maps.Clone(files)
		files[name] += "\n" + more
		return files
	}
	for _, c := range []struct {
		harness string
		files   map[string]string
		want    string
	}{
		{"codex", codex, "shop: Mend it"},
		{"codex", with(codex, ".codex/session_index.jsonl", `{"id":"`+id+`","thread_name":"Login"}`), "shop: Login"},
		{"gemini", gemini, "shop: Mend it"},
		{"gemini", with(gemini, chats+"session-2027-01-04T16-06-0d0ef6af.jsonl", `{"$set":{"summary":"Login"}}`), "shop: Login"},
		{"copilot", named("Mend it"), "shop: Mend it"},
		{"copilot", named(`'Bug: it''s slow'`), "shop: Bug: it's slow"},
		{"copilot", named(`"Say \"hi\""`), `shop: Say "hi"`},
		{"copilot", named("|-\n  Mend it\n  cwd: /elsewhere"), "shop: Mend it"},
	} {
		writeHome(t, c.files)
		name := names.Of(names.Session{Harness: c.harness, ID: id})
		task := name.Tasks(strings.ToLower, agent)[agent]
		if name.String() != c.want || task != "check" {
			t.Errorf("%s: got %q with the task %q, want %q", c.harness, name, task, c.want)
		}
	}
}
