// Package e2e tests the built binary in the real harnesses, against the scripted API.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/engine/journal"
	"agent-guard/internal/guard"
)

// timeout bounds every wait. It is long because a busy machine is no failure.
const timeout = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "agent-guard-e2e-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "agent-guard")
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, "../cmd/agent-guard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

var (
	toolsMu sync.Mutex
	tools   = map[string]string{}
)

// tool returns the path of a pinned program, fetching it if need be.
func tool(t testing.TB, name string) string {
	t.Helper()
	toolsMu.Lock()
	defer toolsMu.Unlock()
	if tools[name] == "" {
		fetch := exec.Command("../scripts/tool", name)
		fetch.Stderr = os.Stderr
		path, err := fetch.Output()
		must(t, err)
		tools[name] = strings.TrimSpace(string(path))
	}
	return tools[name]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q should not be in:\n%.600s", part, text[max(0, i-300):])
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// box is a sandbox with the guard installed.
type box struct {
	*drill.Sandbox
	t testing.TB
}

// newBox is a box for Claude Code with the mod.
func newBox(t *testing.T, script drill.Script, settings ...string) *box {
	t.Helper()
	return claudeMod.box(t, script, settings...)
}

// newBoxFor is newBox for a client in scripts/tool. It leaves the test serial.
func newBoxFor(t testing.TB, client string, script drill.Script, settings ...string) *box {
	t.Helper()
	return claudeMod.withClient(client).serialBox(t, script, settings...)
}

// bothClients runs a test in the pinned client and in the oldest that runs mods.
func bothClients(t *testing.T, test func(t *testing.T, client string)) {
	t.Parallel()
	for _, client := range []string{"claude", "oldest-claude"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

func (b *box) context() context.Context {
	ctx, cancel := context.WithTimeout(b.t.Context(), timeout)
	b.t.Cleanup(cancel)
	return ctx
}

func (b *box) headless(prompt string, flags ...string) drill.Output {
	b.t.Helper()
	output, err := b.Headless(b.context(), prompt, flags...)
	must(b.t, err)
	return output
}

// running is a headless client in the background.
type running struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func (b *box) start(prompt string, flags ...string) *running {
	r := &running{Cmd: b.Command(b.context(), b.Stage.Program(), b.Stage.Headless(prompt, flags...)...)}
	r.Stdout = &r.stdout
	r.Stderr = &r.stderr
	must(b.t, r.Start())
	b.t.Cleanup(func() { _ = r.Wait() })
	return r
}

// bridge returns the id of the client's own bridge process.
func (r *running) bridge(t testing.TB) int { return bridgeOf(t, r.Process.Pid) }

func bridgeOf(t testing.TB, client int) int {
	t.Helper()
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", client))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if args, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(args), "\x00bridge\x00") {
				pid, _ := strconv.Atoi(child)
				return pid
			}
		}
	}
	t.Fatal("the client has no bridge")
	return 0
}

// guard runs a command as a person in a shell would.
func (b *box) guard(args ...string) string {
	b.t.Helper()
	output, err := b.Run(b.context(), binary, args...)
	must(b.t, err)
	return output.Stdout
}

func (b *box) doctor() string {
	output, _ := b.Run(b.context(), binary, "doctor")
	return output.Stdout
}

func (b *box) status() (status guard.Status) {
	must(b.t, json.Unmarshal([]byte(b.guard("status", "--json")), &status))
	return status
}

func (b *box) awaitStatus(text string) {
	b.t.Helper()
	b.await(text+" in the status", func() bool { return strings.Contains(b.guard("status"), text) })
}

func (b *box) stateDir() string { return filepath.Join(b.Home, ".local", "state", "agent-guard") }

// journal returns each row as "WHAT RULE DETAIL".
func (b *box) journal() (rows []string) {
	_, err := journal.Journal{Dir: filepath.Join(b.stateDir(), "journal")}.Read(time.Time{}, func(r guard.Record) {
		rows = append(rows, strings.Join(strings.Fields(r.What+" "+r.Rule+" "+r.Detail), " "))
	})
	if err != nil {
		return []string{err.Error()}
	}
	return rows
}

func (b *box) journalled(row string) int {
	return len(slices.DeleteFunc(b.journal(), func(r string) bool { return r != row }))
}

func (b *box) journalHas(rows ...string) {
	b.t.Helper()
	for _, row := range rows {
		if b.journalled(row) == 0 {
			b.t.Errorf("%q is not in the journal", row)
		}
	}
}

func (b *box) tally() drill.Tally { return drill.Count(b.API.Exchanges()) }

// modelRead returns all that reached the model after its first prompt.
func (b *box) modelRead() string {
	var all strings.Builder
	for _, x := range b.API.Exchanges() {
		all.WriteString(x.News)
	}
	return all.String()
}

// steps counts the requests of the main loops, or with agents set those of the agents.
func (b *box) steps(agents bool) int {
	return len(slices.DeleteFunc(b.API.Exchanges(), func(x drill.Exchange) bool { return x.Side || (x.Agent != "") != agents }))
}

func (b *box) await(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// waitForRelease is a call that runs these commands, and then lasts until release, or for two minutes.
func waitForRelease(first ...string) drill.Call {
	const wait = "for i in $(seq 1200); do [ -e released ] && break; sleep 0.1; done; echo released"
	return drill.Shell("%s", strings.Join(append(first, wait), "; "))
}

func (b *box) release() { must(b.t, b.WriteFile("work/released", "")) }

// fanOut starts n agents at each prompt that says "fan out". Each agent works until release.
func fanOut(n int) drill.Script {
	return func(r drill.Request) drill.Reply {
		switch {
		case r.Agent != "" && r.Step == 0:
			return drill.Do(waitForRelease())
		case r.Agent == "" && strings.Contains(r.News, "fan out"):
			return drill.Do(drill.Agents(n, "Part")...)
		}
		return drill.Reply{}
	}
}

// inOrder is a main loop that gives these replies, and then ends each turn.
func inOrder(replies ...drill.Reply) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Agent != "" || r.Step >= len(replies) {
			return drill.Reply{}
		}
		return replies[r.Step]
	}
}

// failing makes the same failing call n times.
func failing(n int) []drill.Reply {
	return slices.Repeat([]drill.Reply{drill.Do(drill.Shell("cat missing.txt"))}, n)
}
