package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/filelock"
)

func serve(t *testing.T, input string) (replies []Reply, e *engine.Engine) {
	t.Helper()
	settings := func() *config.Config {
		return config.Resolve(config.Layer{Values: map[string]string{"TOOL_FAILURE_MAX": "1"}})
	}
	e = engine.New(t.TempDir(), settings())
	b := Bridge{
		Engine: e, Settings: settings, Translate: func(*guard.Event) {},
		Greeting: func() []string { return nil },
		Report:   func(Command) (string, []string, error) { return "report", nil, nil },
	}
	return repliesTo(t, &b, strings.NewReader(input)), e
}

// failTwice is a call that fails, and its repeat. Only the gates want replies.
func failTwice(input string) string {
	return fmt.Sprintf(`{"id":1,"kind":"tool","session":"s","ticket":"a","input":%[1]q}
{"kind":"result","session":"s","ticket":"a","failed":true}
{"id":"two","kind":"tool","session":"s","ticket":"b","input":%[1]q}`, input)
}

func TestMalformedEventIsNamedAndTheSessionGoesOn(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":7,"kind":"tool","session":"s"`:                           "unexpected end",
		`{"id":7,"kind":"dance","session":"s"}`:                         `"dance" is unknown`,
		`{"id":7,"kind":"tick"}`:                                        `"session" is missing`,
		`{"id":7,"kind":"tool","session":"s"}`:                          `"ticket" is missing`,
		`{"id":7,"kind":"tick","session":5}`:                            "session",
		`{"id":7,"kind":"response","session":"s","usage":{"input":-1}}`: "negative",
		`{"id":7,"input":` + strings.Repeat("[", 20_000):                "max depth",
	} {
		replies, _ := serve(t, "\ufeff"+line+"\r\n\n"+failTwice("x"))
		if r := replies[0]; string(r.ID) != "7" || r.Action != guard.Allow || !strings.Contains(r.Error, want) {
			t.Errorf("%.60s: %+v", line, r)
		}
		if len(replies) != 3 || replies[2].Action != guard.Refuse || string(replies[2].ID) != `"two"` {
			t.Errorf("after %.60s: %+v", line, replies)
		}
	}
}

func TestEventsUpTo64MiBAreDecidedAndLargerOnesLetThrough(t *testing.T) {
	replies, e := serve(t, failTwice(strings.Repeat("x", 64<<20)))
	if replies[1].Action != guard.Refuse || len(e.Troubles()) != 0 {
		t.Errorf("%+v", replies)
	}
	replies, e = serve(t, failTwice(strings.Repeat("x", 65<<20))+"\n"+failTwice("x"))
	if r := replies[1]; r.Action != guard.Allow || string(r.ID) != `"two"` || replies[3].Action != guard.Refuse {
		t.Errorf("%+v", replies)
	}
	if troubles := e.Troubles(); len(troubles) != 1 || !strings.Contains(troubles[0].Text, "over 64 MiB") {
		t.Errorf("%+v", troubles)
	}
}

func TestFolderIsAskedForOnlyInAJobsRun(t *testing.T) {
	const offer = `{"id":1,"kind":"tool","session":"s","ticket":"a","shell":"ls","offers_cwd":true}` + "\n"
	const whole = `{"id":2,"kind":"tool","session":"s","ticket":"a","shell":"ls","cwd":"/"}`
	b := queueBridge(t)
	if r := repliesTo(t, b, strings.NewReader(offer))[0]; r.Action != guard.Allow || r.WantsDir {
		t.Errorf("outside a run: %+v", r)
	}
	b.Engine.Run = &engine.Run{Ledger: filepath.Join(t.TempDir(), "ledger")}
	replies := repliesTo(t, b, strings.NewReader(offer+whole))
	if r := replies[0]; r.Action != guard.Wait || !r.WantsDir || r.Sleep != nil || replies[1].Action != guard.Allow {
		t.Errorf("in a run: %+v", replies)
	}
}

func FuzzServe(f *testing.F) {
	for _, seed := range []string{failTwice("x"), "null", "[]", `{"id":}`, "\x00", `{"id":1,"kind":"command","session":"s","text":"allow 1"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		replies, _ := serve(t, input+"\n"+`{"id":"last","kind":"tick","session":"fresh"}`)
		if last := replies[len(replies)-1]; string(last.ID) != `"last"` || last.Unguarded != "" {
			t.Errorf("%+v", last)
		}
	})
}

// lines gives the bridge one line at a time, and first does what a step says.
type lines []func() string

func (l *lines) Read(into []byte) (int, error) {
	if len(*l) == 0 {
		return 0, io.EOF
	}
	next := (*l)[0]
	*l = (*l)[1:]
	return copy(into, next()+"\n"), nil
}

func TestFrozenStateHoldsAgentsAndLosesNoSpend(t *testing.T) {
	dir := t.TempDir()
	settings := func() *config.Config { return config.Resolve() }
	e := engine.New(dir, settings())
	b := Bridge{Engine: e, Settings: settings, Translate: func(*guard.Event) {}}
	var unlock func()
	input := lines{
		func() string { return `{"kind":"start","session":"s","total_usd":0}` },
		func() string {
			unlock, _ = filelock.New(filepath.Join(dir, "state.lock"), time.Minute).Acquire()
			return `{"kind":"response","session":"s","usage":{"input":1},"total_usd":40}`
		},
		func() string { return `{"id":1,"kind":"agent","session":"s","ticket":"a"}` },
		func() string { return `{"id":2,"kind":"tool","session":"s","ticket":"b"}` },
		func() string {
			unlock()
			for tries := 0; e.Probe() != nil && tries < 1000; tries++ {
				time.Sleep(10 * time.Millisecond)
			}
			return `{"id":3,"kind":"request","session":"s","ticket":"c"}`
		},
	}
	var output bytes.Buffer
	if err := b.Serve(&input, &output); err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(&output)
	for _, want := range []guard.Action{guard.Wait, guard.Allow, guard.Stop} {
		var reply Reply
		err := decoder.Decode(&reply)
		unguarded := reply.Unguarded != ""
		if err != nil || reply.Action != want || unguarded == (want == guard.Stop) || (reply.Sleep != nil) != (want == guard.Wait) {
			t.Errorf("got %+v, %v, want %s", reply, err, want)
		}
	}
}
