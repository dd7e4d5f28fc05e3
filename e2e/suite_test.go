package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// scenario is a test that every harness must pass, unless it lacks what the test needs.
type scenario struct {
	name  string
	run   func(*testing.T, setup)
	needs func(setup) bool
}

var suite = []scenario{
	{name: "KeepsThePromises", run: keepsThePromises},
	{name: "InstallsAndUninstalls", run: installsAndUninstalls},
	{name: "FailsOpen", run: failsOpen},
	{name: "KeepsAJobInItsScope", run: keepsAJobInItsScope},
	{name: "RefusesAgents", run: refusesAgents, needs: hasAgents},
	{name: "StopsAtALimitInDollars", run: stopsAtALimitInDollars},
	{name: "StopsAWastefulLoop", run: stopsAWastefulLoop},
	{name: "GuardsAHeavyConversation", run: guardsAHeavyConversation},
	{name: "SpacesHeavyCalls", run: spacesHeavyCalls},
	{name: "DropsAPromptToADormantSession", run: dropsAPromptToADormantSession},
	{name: "BoundsAChainOfProcesses", run: boundsAChainOfProcesses},
	{name: "ObeysAStopDuringACall", run: obeysAStopDuringACall},
	{name: "ObeysAStopDuringAnAgent", run: obeysAStopDuringAnAgent, needs: hasAgents},
	{name: "StopsUntilThePersonSpeaks", run: stopsUntilThePersonSpeaks, needs: cannotAsk},
	{name: "HoldsAHeedlessModel", run: holdsAHeedlessModel},
	{name: "FinishesAfterAYes", run: finishesAfterAYes, needs: canAsk},
	{name: "ObeysEscDuringAWait", run: obeysEscDuringAWait, needs: hasAgents},
	{name: "StopsALoopOfPrompts", run: stopsALoopOfPrompts},
	{name: "HistoryAgreesWithTheAPI", run: historyAgreesWithTheAPI},
}

func cannotAsk(s setup) bool { return s.lacks().Dialog }

func isClaudeCode(s setup) bool { return s.client == claudeMod.client }

// The suite has two entrances, so that Claude Code can be tested without fetching the other clients.

func TestSuiteInClaudeCode(t *testing.T) { eachSetup(t, isClaudeCode, runSuite) }

func TestSuiteInOthers(t *testing.T) {
	eachSetup(t, func(s setup) bool { return !isClaudeCode(s) }, runSuite)
}

func runSuite(t *testing.T, s setup) {
	t.Parallel()
	for _, c := range suite {
		if c.needs == nil || c.needs(s) {
			t.Run(c.name, func(t *testing.T) { c.run(t, s) })
		}
	}
}

func keepsThePromises(t *testing.T, s setup) {
	playCases(t, s, func(c drill.Case) bool { return !isRace(c) })
}

func TestRacingSessionsKeepThePromise(t *testing.T) {
	plays := func(s setup) bool { return slices.ContainsFunc(s.stage.Cases(), isRace) }
	eachSetup(t, plays, func(t *testing.T, s setup) { playCases(t, s, isRace) })
}

func isRace(c drill.Case) bool { return c.Name == "six-sessions-race" }

func installsAndUninstalls(t *testing.T, s setup) {
	b := s.box(t, inOrder())
	name := s.stage.Harness.Name
	files := func() string { return b.sh(`cd; grep -rl agent-guard . | grep -v ^./.local | sort | xargs -r cksum`) }
	installed := files()
	contains(t, b.guard(s.installCommand()...), "already installed")
	equal(t, "the files after a second install", files(), installed)
	contains(t, b.guard("doctor"), name+"\n  ok: installed")

	hookFile := strings.TrimSpace(b.sh(`cd ..; grep -rl '# agent-guard' home || true`))
	contains(t, b.guard("uninstall", name), "uninstalled")
	contains(t, b.guard("uninstall", name), "was not installed")
	equal(t, "the guard's files", b.sh(`cd; find . -path ./.local -prune -o -path '*agent-guard*' -print`), "")
	if s.usesPlugin() {
		return
	}
	const own = "{\n  // mine\n  \"hooks\": {\"SessionStart\": [{\"hooks\": [{\"command\": \"true\"}]}]}\n}\n"
	lacks(t, b.read("../"+hookFile), "hooks")
	must(t, b.WriteFile(hookFile, own))
	b.guard(s.installCommand()...)
	contains(t, b.read("../"+hookFile), "# agent-guard")
	b.guard("uninstall", name)
	equal(t, "the user's file", b.read("../"+hookFile), own)
}

func (s setup) installCommand() []string {
	return []string{"install", s.stage.Harness.Name, fmt.Sprint("--hooks=", s.stage.PreferHooks)}
}

func failsOpen(t *testing.T, s setup) {
	b := s.box(t, inOrder(failing(5)...))
	if s.usesHooks() {
		b.sh("echo garbage | agent-guard hook " + s.stage.Harness.Name + " " + s.stage.Harness.Hooks.Events[0].Name)
		contains(t, b.doctor(), "was let through unchecked")
	}
	must(t, os.Remove(b.Bin("agent-guard")))
	output := b.headless("go", s.verbose...)
	equal(t, "requests", b.steps(false), 6)
	equal(t, "calls that ran", strings.Count(b.modelRead(), "No such file"), 5)
	s.shown(t, output, "this session is unguarded")
	if s.usesPlugin() {
		equal(t, "warnings", strings.Count(output.Stderr, "this session is unguarded"), 1)
	}
	lacks(t, strings.ReplaceAll(b.modelRead(), "agent-guard-drill", ""), "unguarded", "agent-guard")
	contains(t, b.doctor(), "is missing")
}

func TestPluginOutlivesABridgeThatIsKilledOrFrozen(t *testing.T) {
	eachSetup(t, setup.usesPlugin, func(t *testing.T, s setup) {
		t.Parallel()
		// The sleep gives a new bridge time to start.
		steps := append([]drill.Reply{drill.Do(waitForRelease()), drill.Do(drill.Shell("sleep 2"))}, failing(4)...)
		for signal, warns := range map[syscall.Signal]bool{syscall.SIGKILL: false, syscall.SIGSTOP: true} {
			t.Run(signal.String(), func(t *testing.T) {
				b := s.box(t, inOrder(steps...))
				client := b.start("go")
				b.await("a request", func() bool { return b.steps(false) > 0 })
				must(t, syscall.Kill(client.bridge(t), signal))
				b.release()
				must(t, client.Wait())
				equal(t, "requests", b.steps(false), 7)
				equal(t, "refusals", b.journalled("refuse retry"), 1)
				equal(t, "warned", strings.Contains(client.stderr.String(), "unguarded"), warns)
				equal(t, "told of the end", strings.Contains(client.stderr.String(), "answering again"), warns)
			})
		}
	})
}

// keepsAJobInItsScope runs as in GitHub Actions, where a client may strip its hooks' environment.
func keepsAJobInItsScope(t *testing.T, s setup) {
	var script drill.Script
	b := s.box(t, func(r drill.Request) drill.Reply { return script(r) })
	b.initRepo()
	path := func(name string) string {
		if s.absolutePaths {
			return filepath.Join(b.Work, name)
		}
		return name
	}
	outside := []drill.Call{
		drill.Write(path("lib/c"), "x"), drill.Edit(path("lib/b"), "b", "x"), drill.Shell("echo x >lib/b"),
	}
	if s.folderArgument != "" {
		inFolder := drill.Shell("echo x >../lib/d")
		inFolder.Input[s.folderArgument] = "src"
		outside = append(outside, inFolder)
	}
	inside := drill.Write(path("src/new"), "x\n")
	script = inOrder(drill.Do(drill.Read(path("lib/b"))), drill.Do(outside...), drill.Do(inside))

	b.exits(0, "GITHUB_SHA=0 agent-guard run --scope src -- "+b.HeadlessLine("go"))
	equal(t, "refusals", b.journalled("refuse scope"), len(outside))
	equal(t, "refusals that the model read", strings.Count(b.modelRead(), "agent-guard: refus"), len(outside))
	equal(t, "inside the scope", b.read("src/new"), "x\n")
	equal(t, "outside it", b.sh("ls lib; cat lib/b"), "b\nb\n")
}

func boundsAChainOfProcesses(t *testing.T, s setup) {
	var b *box
	b = s.box(t, func(r drill.Request) drill.Reply {
		if r.Step > 0 || len(r.Task) > 4 {
			return drill.Reply{}
		}
		// A client may keep its provider's settings from the commands that it runs.
		link := fmt.Sprintln("export", strings.Join(b.Stage.Environ(b.Sandbox), " ")) + b.HeadlessLine(r.Task+"x")
		_ = b.WriteFile("work/"+r.Task, link)
		return drill.Do(drill.Shell("sh %s", r.Task))
	}, "PROCESS_DEPTH_MAX=1")
	b.headless("x")
	equal(t, "sessions", b.tally().Sessions, 2)
	equal(t, "drops", b.journalled("drop lineage"), 1)
}

func obeysAStopDuringACall(t *testing.T, s setup) {
	late := drill.Do(drill.Shell("touch late"))
	b := s.box(t, inOrder(drill.Do(waitForRelease("touch begun")), late, late, late))
	client := b.start("go", s.verbose...)
	b.await("the call", func() bool { return b.sh("ls") == "begun\n" })
	b.guard("stop")
	b.release()
	s.shown(t, s.finish(t, client), "a person ordered a stop")
	want := 1 + s.lateRequests()
	if s.interrupted {
		want++
	}
	equal(t, "requests", b.steps(false), want)
	equal(t, "stops", b.journalled("stop stop"), 1)
	equal(t, "loops that finished", b.tally().Finished, 0)
	lacks(t, b.sh("ls"), "late")
}

// lateRequests is how many a stopped loop still sends: without a gate for them, the stop falls on the next call.
func (s setup) lateRequests() int {
	if s.lacks().RequestGate {
		return 1
	}
	return 0
}

func obeysAStopDuringAnAgent(t *testing.T, s setup) {
	b := s.box(t, func(r drill.Request) drill.Reply {
		if r.Agent == "" && r.Step == 0 {
			return drill.Do(awaitedAgent("Work"))
		}
		if r.Agent == "" && s.interrupted {
			return drill.Reply{}
		}
		return working(r)
	})
	client := b.start("go", s.verbose...)
	b.await("the agent's work", func() bool { return b.steps(true) > 2 })
	b.guard("stop")
	s.shown(t, s.finish(t, client), "agent-guard: stopped: a person ordered a stop")
	equal(t, "the main loop's requests", b.steps(false), 1+s.lateRequests())
	if s.interrupted {
		equal(t, "stops", b.journalled("stop stop"), 1)
		return
	}
	equal(t, "stops", b.journalled("stop stop"), 2)
	contains(t, b.modelRead(), "wind down now")
}

func awaitedAgent(task string) drill.Call { return drill.Awaited(drill.Agent(task)) }

func stopsUntilThePersonSpeaks(t *testing.T, s setup) {
	spoken := 0
	b := s.box(t, func(r drill.Request) drill.Reply {
		if spoken == 0 && !strings.Contains(r.News, "carry on please") {
			return inOrder(failing(12)...)(r)
		}
		if spoken++; spoken > 1 {
			return drill.Reply{}
		}
		return drill.Do(drill.Shell("touch resumed"))
	})
	term := s.open(b, "go")
	term.see("agent-guard: stopped", "stopped this session", "Your next prompt carries on")
	b.journalHas("refuse retry", "stop refusals")
	b.awaitQuiet()
	term.send("carry on please")
	term.await("more work", func() bool { return b.sh("ls") == "resumed\n" })
}

// awaitQuiet waits until no request has come for a while.
func (b *box) awaitQuiet() {
	b.await("the requests to end", func() bool {
		exchanges := b.API.Exchanges()
		return time.Since(exchanges[len(exchanges)-1].At) > 2*time.Second
	})
}

func historyAgreesWithTheAPI(t *testing.T, s setup) {
	replies := failing(5)
	tripped := []string{"retry"}
	if hasAgents(s) {
		replies = append(replies, drill.Do(awaitedAgent("One"), awaitedAgent("Two")))
		tripped = append(tripped, "starts")
	}
	b := s.box(t, inOrder(replies...), "ROLLING_MAX=1")
	b.guard("uninstall")
	b.headless("go")
	b.headless("again", s.stage.Resume...)
	skipped := "0 0"
	if !s.database {
		b.sh(`printf '{"other":1}\n{"id":"torn","ty' >>` + b.transcriptWith("missing.txt"))
		skipped = "1 1"
	}
	want := b.served()
	if slices.Contains(s.cannotTrip, "cache-rewrites") {
		want.Input += want.CacheWrite
		want.CacheWrite = 0
	}
	report := b.usage()
	equal(t, "totals", tokensOf(report.Totals), want)
	equal(t, "torn and foreign lines", report.tornAndForeign(), skipped)

	interventions := b.replay().Interventions
	equal(t, "the step of the first refused retry", firstOfEach(interventions)["retry"], 4)
	equal(t, "starts trips", firstOfEach(interventions)["starts"] > 0, hasAgents(s))
	asks := false
	for _, one := range interventions {
		asks = asks || one.Action == "ask"
	}
	equal(t, "a question in an unattended run", asks, s.replayedAsAttended)
	contains(t, b.guard("replay"), tripped...)
}

func (r usageReport) tornAndForeign() string {
	return fmt.Sprint(r.Skipped["torn_lines"], r.Skipped["foreign_lines"])
}

// transcripts returns the text of the client's files of lines, by their paths.
func (b *box) transcripts() map[string]string {
	found := map[string]string{}
	must(b.t, filepath.WalkDir(b.Home, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".jsonl" && !strings.HasPrefix(path, b.stateDir()) {
			data, _ := os.ReadFile(path)
			found[path] = string(data)
		}
		return err
	}))
	return found
}

func (b *box) transcriptWith(part string) string {
	for path, text := range b.transcripts() {
		if strings.Contains(text, part) {
			return path
		}
	}
	b.t.Fatalf("no transcript has %q", part)
	return ""
}
