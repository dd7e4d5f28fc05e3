package adaptertest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/history"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
)

type object = map[string]any

// transcripts is where each harness keeps the transcript of the session "s", below the home.
var transcripts = map[string]string{
	"claude-code": ".claude/projects/p/s.jsonl",
	"codex":       ".codex/sessions/2026/05/01/s.jsonl",
	"gemini":      ".gemini/tmp/p/chats/s.jsonl",
	"copilot":     ".copilot/session-state/s/events.jsonl",
}

// rig runs one harness's hooks in this process, in a scratch home.
type rig struct {
	t          *testing.T
	harness    *harness.Harness
	settings   *config.Config
	home       string
	transcript string
	// owner stands for the harness's process.
	owner proc.Info
	// later moves the engine's clock on.
	later time.Duration
	// events is all that the adapter has reported.
	events []guard.Event
	// stopText, if set, replaces the core's wording of a stop.
	stopText string
}

func newRig(t *testing.T, name string, settings ...string) *rig {
	t.Helper()
	r := &rig{t: t, harness: all.Named(name), home: t.TempDir()}
	t.Setenv("HOME", r.home)
	for _, variable := range []string{
		"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_ENTRYPOINT", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME",
		"COPILOT_PROJECT_DIR", "XDG_CONFIG_HOME",
	} {
		t.Setenv(variable, "")
	}
	layer := config.Layer{Values: map[string]string{}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		layer.Values[name] = value
	}
	r.settings = config.Resolve(layer)
	r.owner, _ = proc.Inspect(os.Getpid())
	r.transcript = filepath.Join(r.home, transcripts[name])
	r.write(r.transcript, "")
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) stateDir() string { return filepath.Join(r.home, "state") }

// write adds text to a file.
func (r *rig) write(path, text string) {
	r.t.Helper()
	r.check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.check(err)
	_, err = file.WriteString(text)
	r.check(err)
	r.check(file.Close())
}

// record adds lines to the session's transcript.
func (r *rig) record(lines ...object) { r.write(r.transcript, jsonLines(lines...)) }

func jsonLines(lines ...object) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		_ = encoder.Encode(line)
	}
	return text.String()
}

// hook runs a hook of the session "s" with a new adapter and engine, as a new process would, and returns its answer.
func (r *rig) hook(event string, fields object) string {
	r.t.Helper()
	call := &hook.Call{Owner: r.owner}
	payload := object{"hook_event_name": event, "session_id": "s", "transcript_path": r.transcript}
	if r.harness.Name == "copilot" {
		call.Args = []string{event}
		payload = object{"sessionId": "s"}
	}
	maps.Copy(payload, fields)
	runner := hook.Runner{
		Engine:   engine.New(r.stateDir(), r.settings),
		Caller:   engine.Caller{Harness: r.harness.Name, Process: r.owner.Process, Lacks: r.harness.HookLacks},
		Adapter:  spy{r.harness.NewAdapter(), r},
		Self:     r.owner.Process,
		Greeting: func() []string { return nil },
		Sleep: func(time.Duration, int64) bool {
			r.t.Errorf("%s waits", event)
			return false
		},
	}
	runner.Engine.Now = func() time.Time { return firstLineAt.Add(time.Hour + r.later) }
	var answer strings.Builder
	runner.Run(call, strings.NewReader(jsonLines(payload)), &answer)
	if strings.Contains(answer.String(), "unguarded") {
		r.t.Fatalf("%s: %s", event, answer.String())
	}
	return answer.String()
}

// spy stands between the runner and an adapter.
type spy struct {
	hook.Adapter
	rig *rig
}

func (s spy) Events(call *hook.Call) []*guard.Event {
	events := s.Adapter.Events(call)
	for _, e := range events {
		s.rig.events = append(s.rig.events, *e)
	}
	return events
}

func (s spy) Remember(call *hook.Call, v guard.Verdict) {
	if adapter, ok := s.Adapter.(hook.Rememberer); ok {
		adapter.Remember(call, s.reword(v))
	}
}

func (s spy) Answer(call *hook.Call, v guard.Verdict) any { return s.Adapter.Answer(call, s.reword(v)) }

func (s spy) reword(v guard.Verdict) guard.Verdict {
	if v.Action == guard.Stop && s.rig.stopText != "" {
		v.Text = s.rig.stopText
	}
	return v
}

// reported returns the events of one kind.
func (r *rig) reported(kind guard.Kind) (events []guard.Event) {
	for _, e := range r.events {
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

// stored joins the documents in the store whose keys have a prefix.
func (r *rig) stored(prefix string) string {
	var text strings.Builder
	r.check(store.NewBolt(r.stateDir(), r.check).Update(func(tx store.Tx) error {
		for _, key := range tx.Keys(prefix) {
			// A value begins with its version and checksum, whose bytes can pass for a word.
			text.Write(tx.Get(key)[5:])
		}
		return nil
	}))
	return text.String()
}

func (r *rig) scan() *history.History {
	return history.Scan([]*harness.Harness{r.harness}, history.Options{Steps: true})
}

// replay returns each intervention as "ACTION RULE".
func (r *rig) replay() string {
	var rows []string
	for _, one := range r.scan().Timeline().Replay(r.settings).Interventions {
		rows = append(rows, fmt.Sprint(one.Action, " ", one.Rule))
	}
	return strings.Join(rows, ", ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
