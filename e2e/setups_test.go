package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/all"
)

// setup is a harness, guarded in one of the ways that it can be.
type setup struct {
	name string
	// client is its name in scripts/tool.
	client string
	stage  *drill.Stage
	traits
}

// traits is how a harness differs from what the suite expects of one that lacks the same things.
// The zero value is the usual case.
type traits struct {
	// shows is the stream on which a headless client shows the guard's messages. The default is standard error.
	shows stream
	// verbose is the flags that it needs to show those which end nothing.
	verbose []string
	// dropFails means that the client exits with a failure when its prompt is dropped.
	dropFails bool
	// lag is how long after a response the guard may learn of it.
	lag time.Duration
	// cannotTrip names the rules to which the suite's scripts cannot bring it.
	cannotTrip []string
	// absolutePaths means that its tools take no relative path.
	absolutePaths bool
	// folderArgument sets the folder in which a shell call runs, if it can be set.
	folderArgument string
	// interrupted means that no answer can end a turn. The guard interrupts the whole client at a loop's second
	// call after its stop.
	interrupted bool
	// summaryIsAStep means that the API cannot tell the request for a compaction's summary from the loop's next.
	summaryIsAStep bool
	// compactsOnlyAtPrompts means that the guard can have it compact, but not in mid-turn.
	compactsOnlyAtPrompts bool
	// database means that it keeps its sessions in no files of lines.
	database bool
	dialog   dialogKeys
	// replayedAsAttended means that its transcripts do not say whether a person was there.
	replayedAsAttended bool
	// hidesWaits means that its terminal can show nothing of a hook that has not answered.
	hidesWaits bool
	// twoEscapes means that it takes a second Esc to end a turn.
	twoEscapes bool
}

type stream int

const (
	onStderr stream = iota
	onStdout
	onEither
	nowhere
)

// knownTraits is by the setups' names. withTraits fills it.
var knownTraits = map[string]traits{}

// withTraits gives a setup its traits, and returns it. Each harness's test file calls it to declare a variable.
func withTraits(name string, known traits) setup {
	knownTraits[name] = known
	return setupNamed(name)
}

// setups returns every harness in the list. One that takes both a plugin and hooks is there twice.
func setups() (found []setup) {
	for _, stage := range all.Stages {
		name := stage.Harness.Name
		found = append(found, setup{name, stage.Program(), stage, knownTraits[name]})
		if hooked := stage.WithHooks(); hooked.PreferHooks {
			found = append(found, setup{name + "-hooks", stage.Program(), hooked, knownTraits[name+"-hooks"]})
		}
	}
	return found
}

func setupNamed(name string) setup {
	found := setups()
	return found[slices.IndexFunc(found, func(s setup) bool { return s.name == name })]
}

// eachSetup runs a test in the chosen setups.
func eachSetup(t *testing.T, chosen func(setup) bool, test func(*testing.T, setup)) {
	t.Parallel()
	for _, s := range setups() {
		if chosen(s) {
			t.Run(s.name, func(t *testing.T) { test(t, s) })
		}
	}
}

func (s setup) usesHooks() bool { return s.stage.Harness.UsesHooks(s.stage.PreferHooks) }

func (s setup) usesPlugin() bool { return !s.usesHooks() }

func (s setup) lacks() guard.Lacks { return s.stage.Lacks() }

func hasAgents(s setup) bool { return !s.lacks().Agents }

// withClient is the setup in another version of its client.
func (s setup) withClient(client string) setup {
	s.client = client
	return s
}

// rig keeps what a client unpacks beside its pinned copy, for all tests and runs.
func (s setup) rig(t testing.TB) drill.Rig {
	client := tool(t, s.client)
	stage := *s.stage
	stage.Cache = filepath.Join(filepath.Dir(client), "..", "..", "unpacked")
	return drill.Rig{Stage: &stage, Client: client, Guard: binary}
}

// box makes the test parallel. It takes settings as NAME=VALUE, without the variables' prefix.
func (s setup) box(t *testing.T, script drill.Script, settings ...string) *box {
	t.Helper()
	t.Parallel()
	return s.serialBox(t, script, settings...)
}

func (s setup) serialBox(t testing.TB, script drill.Script, settings ...string) *box {
	t.Helper()
	rig := s.rig(t)
	sandbox, err := drill.NewSandbox(rig.Stage, rig.Client, script)
	must(t, err)
	b := &box{sandbox, t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the API saw %+v\nthe journal holds %s", b.tally(), strings.Join(b.journal(), "; "))
		}
		sandbox.Close()
	})
	for _, setting := range settings {
		sandbox.Env = append(sandbox.Env, "AGENT_GUARD_"+setting)
	}
	must(t, sandbox.Install(t.Context(), binary))
	return b
}

// shown checks that a headless client showed the person these parts, if it shows any of the guard's messages.
func (s setup) shown(t *testing.T, output drill.Output, parts ...string) {
	t.Helper()
	text := output.Stderr
	switch s.shows {
	case nowhere:
		return
	case onStdout:
		text = output.Stdout
	case onEither:
		text += output.Stdout
	}
	contains(t, strings.Join(strings.Fields(text), " "), parts...)
}

// finish waits for a run that the guard stops, and checks that the client ends as it does then.
func (s setup) finish(t *testing.T, client *running) drill.Output {
	t.Helper()
	err := client.Wait()
	if s.stage.StopError == "" {
		must(t, err)
	} else {
		equal(t, "the exit code", client.ProcessState.ExitCode(), 1)
		contains(t, client.stderr.String(), s.stage.StopError)
	}
	return drill.Output{Stdout: client.stdout.String(), Stderr: client.stderr.String()}
}

// resumeInVain continues the last session with a prompt of which nothing may be sent.
func (s setup) resumeInVain(t *testing.T, b *box) drill.Output {
	t.Helper()
	return s.promptInVain(t, b, s.stage.Resume...)
}

// promptInVain runs the client on a prompt of which nothing may be sent.
func (s setup) promptInVain(t *testing.T, b *box, flags ...string) drill.Output {
	t.Helper()
	sent := b.tally().Requests
	output, err := b.Headless(b.context(), "once more", flags...)
	if (err != nil || output.Stopped) != s.dropFails {
		t.Errorf("the client ended with %v", err)
	}
	equal(t, "requests after the dropped prompt", b.tally().Requests, sent)
	return output
}

// calling is a loop of n different calls with this usage, slow enough for the guard to follow.
func (s setup) calling(n int, usage guard.Usage) drill.Script {
	return func(r drill.Request) drill.Reply {
		reply := drill.Reply{Usage: usage}
		if s.summaryIsAStep && strings.Contains(strings.ToLower(r.News), "summar") {
			return drill.Reply{}
		}
		if r.Step < n {
			reply.Calls = []drill.Call{drill.Shell("sleep 0.2; echo %d", r.Step)}
			reply.Delay = s.lag / 3
		}
		return reply
	}
}
