//go:build record

package record

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"agent-guard/internal/harness/harnesstest"
)

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// tapeNames are those of a scenario's processes.
var tapeNames = []string{"first", "second"}

// passedOn is the client's variables that an adapter looks at.
var passedOn = []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_ENTRYPOINT", "CODEX_API_KEY", "GEMINI_API_KEY"}

// writeScript writes a take as a script. It plays that with the recorded binary, which fills in the status and the
// totals, and fails if the cut-down tapes are not answered as the real client was.
func writeScript(t *testing.T, s subject, c scenario, whole take) {
	var script, tapes strings.Builder
	fmt.Fprintf(&script, "# %s\n# Recorded from %s %s by `make record`.\n", c.story, s.stage.Program(), whole.Version)
	for _, pair := range c.variables() {
		fmt.Fprintln(&script, "env", pair)
	}
	written := map[string]string{}
	last := whole.Runs[len(whole.Runs)-1]
	for i, run := range whole.Runs {
		fmt.Fprintf(&script, "play %s\ncmp played %[1]s\n", tapeNames[i])
		p := &tape{t: t, written: written, bridged: run[0].Kind == "bridge"}
		p.begin(run[0])
		// A bridge reads no transcript, so its recording keeps its pace, and ends now.
		if p.bridged && i == 0 {
			p.at(last[len(last)-1])
		}
		p.follow(run)
		fmt.Fprintf(&tapes, "-- %s --\n%s\n", tapeNames[i], strings.Join(p.lines, "\n"))
	}
	if whole.Database != "" {
		fmt.Fprintf(&script, "chmod 755 bin/%s\n", s.stage.Program())
		fmt.Fprintf(&tapes, standIn, s.stage.Program(), whole.Database)
	}
	script.WriteString("count\ncmp counted totals\n\n-- totals --\n")
	live := anonymous(script.String()+tapes.String(), whole.Root)

	path := filepath.Join("../../internal/harness", s.folder(), "testdata", s.name+"-"+c.name+".txtar")
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(live), 0o644))
	bin := t.TempDir()
	must(t, os.Symlink(*guard, filepath.Join(bin, "agent-guard")))
	params := harnesstest.Params(bin)
	params.Files = []string{path}
	params.UpdateScripts = true
	t.Run("play", func(t *testing.T) { testscript.Run(t, params) })
	played, err := os.ReadFile(path)
	must(t, err)
	got, want := answers(string(played)), answers(live)
	if got != want && answers(cutShort.ReplaceAllString(string(played), "")) != want {
		t.Errorf("record this again; the script is answered\n%s\nbut the client was answered\n%s", got, want)
	}
}

// standIn prints the rows that the real program printed for the same query.
const standIn = `-- bin/%s --
#!/bin/sh
exec /bin/cat "${ARGUMENT:-sessions}.rows"
-- %s --
`

// cutShort matches an answer that the tap may not live to log, since an interrupted client kills its hooks.
var cutShort = regexp.MustCompile(`(?m)^< .*\ninterrupted$`)

// answers lists what the hooks or the bridge answered in a script.
func answers(script string) string {
	return strings.Join(regexp.MustCompile(`(?m)^< \{.*`).FindAllString(script, -1), "\n")
}

// anonymous takes the sandbox's path out, also where a client has made a folder's name of it, and shortens
// the scripted API's ids.
func anonymous(text, root string) string {
	text = regexp.MustCompile(`drill\d{19}`).ReplaceAllString(text, "drill000000000")
	return strings.NewReplacer(root, harnesstest.Sandbox, strings.ReplaceAll(root, "/", "-"), "-sandbox").Replace(text)
}

// tape is the steps of one process of a client.
type tape struct {
	t       *testing.T
	lines   []string
	bridged bool
	// written is how much of each transcript the script holds so far, and file the one that it last added to.
	written map[string]string
	file    string
}

func (p *tape) follow(run []entry) {
	waited := map[int]bool{}
	for i, e := range run {
		if e.Kind == "exit" && !slices.Contains(p.lines, "status") || endsSession(e) {
			p.add("status")
		}
		switch e.Kind {
		case "hook":
			verb := "hook"
			if run[i+1].Kind == "waits" {
				verb = "queue"
				waited[e.Tap] = true
			}
			p.catchUp(e)
			p.add(verb, strings.Join(e.Args[1:], " "), scrub(e.Text))
		case "answer", "reply":
			if waited[e.Tap] {
				p.add("await")
			}
			if e.Text != "" {
				p.add(strings.TrimSpace(harnesstest.Answer(e.Text)))
			}
		case "bridge":
			p.add(e.Args...)
		case "send":
			p.add("send", scrub(e.Text))
		case "exit":
			p.catchUp(e)
		}
	}
}

func (p *tape) add(words ...string) { p.lines = append(p.lines, strings.Join(words, " ")) }

func (p *tape) at(e entry) { p.add("at", e.At.UTC().Format("2006-01-02T15:04:05.000Z")) }

func (p *tape) begin(first entry) {
	// A client that is a script has its own path among its arguments.
	p.add("client", strings.Join(slices.DeleteFunc(first.Client, filepath.IsAbs), " "))
	for _, pair := range first.Env {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(passedOn, name) {
			p.add("env", pair)
		}
	}
}

func endsSession(e entry) bool {
	switch e.Kind {
	case "hook":
		copilots := e.Args[len(e.Args)-1] == "sessionEnd" && !gjson.Get(e.Text, "agentId").Exists()
		return copilots || gjson.Get(e.Text, "hook_event_name").Str == "SessionEnd"
	case "send":
		return gjson.Get(e.Text, "kind").Str == "end"
	}
	return false
}

// catchUp adds the whole lines that the transcripts have gained.
func (p *tape) catchUp(e entry) {
	if !p.bridged {
		p.at(e)
	}
	for _, path := range slices.Sorted(maps.Keys(e.Files)) {
		text := e.Files[path]
		before, known := p.written[path]
		if strings.HasSuffix(path, ".json") || strings.HasSuffix(path, ".project_root") {
			if text != before {
				p.add("write", path, scrub(text))
			}
			p.written[path] = text
			continue
		}
		p.written[path] = text[:strings.LastIndexByte(text, '\n')+1]
		gained, grew := strings.CutPrefix(p.written[path], before)
		if !grew {
			p.t.Errorf("%s was rewritten, which a tape cannot show", path)
		}
		lines := keptLines(gained)
		if len(lines) == 0 && !known {
			p.add("write", path)
		}
		for _, line := range lines {
			if p.file != path {
				p.file = path
				p.add("file", path)
			}
			p.add("+", line)
		}
	}
}
