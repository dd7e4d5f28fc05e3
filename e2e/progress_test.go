package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	claudecode "agent-guard/internal/harness/claudecode/drill"
)

const large = 250_000

// times is a main loop of n replies, which then ends each turn.
func times(n int, reply func(step int) drill.Reply) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Step >= n {
			return drill.Reply{}
		}
		return reply(r.Step)
	}
}

// replayed lists the interventions that replay finds in the box's transcripts, each as "ACTION RULE".
func (b *box) replayed() (found []string) {
	var replay struct {
		Interventions []struct{ Action, Rule string }
	}
	must(b.t, json.Unmarshal([]byte(b.guard("replay", "--json")), &replay))
	for _, one := range replay.Interventions {
		found = append(found, one.Action+" "+one.Rule)
	}
	return found
}

// finishedUntouched checks that a main loop sent all its requests, and that replay would not have held it up either.
func (b *box) finishedUntouched(requests int) {
	b.t.Helper()
	equal(b.t, "requests", b.steps(false), requests)
	equal(b.t, "refusals", b.tally().Refusals, 0)
	equal(b.t, "what replay finds", fmt.Sprint(b.replayed()), "[]")
}

// sdkHost is a client that stays open and takes its prompts from a program.
type sdkHost struct {
	*box
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func (b *box) sdkHost(flags ...string) *sdkHost {
	streams := []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"}
	h := &sdkHost{box: b, Cmd: b.Command(b.context(), "claude", slices.Concat(claudecode.ClientFlags, streams, flags)...)}
	out, err := h.StdoutPipe()
	must(b.t, err)
	h.out = bufio.NewScanner(out)
	h.out.Buffer(nil, 1<<20)
	h.in, err = h.StdinPipe()
	must(b.t, err)
	must(b.t, h.Start())
	b.t.Cleanup(func() {
		_ = h.in.Close()
		_ = h.Wait()
	})
	return h
}

// ask sends a prompt, and returns the client's line with the result of its turn.
func (h *sdkHost) ask(prompt string) string {
	h.t.Helper()
	_, err := fmt.Fprintf(h.in, `{"type": "user", "message": {"role": "user", "content": %q}}`+"\n", prompt)
	must(h.t, err)
	for h.out.Scan() {
		if strings.Contains(h.out.Text(), `"type":"result"`) {
			return h.out.Text()
		}
	}
	h.t.Fatalf("the client ended without a result: %v", h.out.Err())
	return ""
}

// dollarAnswer is a final answer that costs about $1.
func dollarAnswer(drill.Request) drill.Reply {
	reply := drill.Reply{}.At(200_000)
	reply.Usage.Output = 45_750
	return reply
}

func TestAFailingPollWithASleepIsNotRefused(t *testing.T) {
	const checks = `echo >>polls; [ "$(wc -l <polls)" = 8 ] && echo passed && exit; echo pending; exit 8`
	poll := drill.Do(drill.Shell("sleep 0.1; sh checks.sh"))
	b := newBox(t, times(8, func(int) drill.Reply { return poll }), "PACE_SECONDS=0")
	must(t, b.WriteFile("work/checks.sh", checks))
	b.headless("go")
	b.finishedUntouched(9)
	contains(t, b.modelRead(), "passed")
}

func TestFilesAreReadAgainAfterACompaction(t *testing.T) {
	const files = 30
	var b *box
	b = newBox(t, times(2*files, func(step int) drill.Reply {
		reply := drill.Do(drill.Read(filepath.Join(b.Work, drill.Word(step%files)+".txt")))
		if step == files-1 {
			return reply.At(150_000)
		}
		return reply
	}))
	for file := range files {
		must(t, b.WriteFile("work/"+drill.Word(file)+".txt", "some text\n"))
	}
	b.Env = append(b.Env, "CLAUDE_CODE_AUTO_COMPACT_WINDOW=100000")
	b.headless("go")
	equal(t, "compactions", b.tally().Requests-b.steps(false), 1)
	b.finishedUntouched(2*files + 1)
}

func TestABackfillThatPrintsOldTimesFinishes(t *testing.T) {
	b := newBox(t, times(45, func(int) drill.Reply { return drill.Do(drill.Shell("sh backfill.sh")).At(large) }))
	const backfill = `echo >>batches; printf 'reached 2020-03-01 10:%02d:00\n' "$(wc -l <batches)"`
	must(t, b.WriteFile("work/backfill.sh", backfill))
	b.headless("go")
	b.finishedUntouched(46)
}

func TestEditsThroughTheShellBeforeAFailingTestFinish(t *testing.T) {
	b := newBox(t, times(30, func(step int) drill.Reply {
		return drill.Do(drill.Shell("echo 'limit = %d' >app.conf; sh test.sh", step)).At(large)
	}))
	must(t, b.WriteFile("work/test.sh", "echo FAIL: TestLimit; exit 1"))
	b.headless("go")
	b.finishedUntouched(31)
}

func TestShellWritesThatFailAreStopped(t *testing.T) {
	b := newBox(t, times(100, func(step int) drill.Reply {
		return drill.Do(drill.Shell("echo notes >missing/%s.txt", drill.Word(step))).At(large)
	}))
	b.headless("go")
	b.journalHas("stop drift")
	if steps := b.steps(false); steps > 30 {
		t.Errorf("stopped after %d requests", steps)
	}
}

func TestAnSDKHostsNewPromptsRefillTheBudget(t *testing.T) {
	b := newBox(t, dollarAnswer)
	host := b.sdkHost()
	for question := range 40 {
		lacks(t, host.ask("What is "+drill.Word(question)+"?"), "agent-guard")
	}
	b.finishedUntouched(40)
}

func TestAnSDKHostsRepeatedPromptDoesNot(t *testing.T) {
	b := newBox(t, dollarAnswer, "BUDGET_USD=2.5")
	host := b.sdkHost()
	for range 5 {
		host.ask("Go on.")
	}
	equal(t, "requests", b.steps(false), 3)
	lacks(t, host.ask("What went wrong?"), "agent-guard")
	equal(t, "requests", b.steps(false), 4)
}

func TestAnsweringTheModelOrApprovingItsPlanRefillsTheBudget(t *testing.T) {
	option := func(label string) map[string]any { return map[string]any{"label": label, "description": "A colour"} }
	question := map[string]any{
		"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []any{option("Red"), option("Blue")},
	}
	ask := drill.Call{Tool: "AskUserQuestion", Input: map[string]any{"questions": []any{question}}}
	propose := drill.Call{Tool: "ExitPlanMode", Input: map[string]any{}}
	for name, c := range map[string]struct {
		call  drill.Call
		flags []string
		shows string
	}{
		"question": {ask, nil, "Which colour?"},
		"plan":     {propose, []string{"--permission-mode", "plan"}, "1. Yes"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, times(5, func(step int) drill.Reply {
				reply := dollarAnswer(drill.Request{})
				reply.Calls = []drill.Call{drill.Distinct(step)}
				if step == 2 {
					reply.Calls = []drill.Call{c.call}
				}
				return reply
			}), "BUDGET_USD=3.5")
			term := b.attend(c.flags...)
			term.send("go")
			term.see(c.shows)
			term.press("Enter")
			term.await("the last request", func() bool { return b.steps(false) == 6 })
			term.awaitIdle()
			equal(t, "the guard's questions", b.journalled("ask budget"), 0)
			b.finishedUntouched(6)
		})
	}
}

func TestDriftIsPacedByTheThirtySecondStepLiveAndInReplay(t *testing.T) {
	b := newBox(t, times(100, func(step int) drill.Reply { return drill.Do(drill.Shell("echo idle%d", step)).At(large) }))
	client := b.start("go")
	b.await("the pacing", func() bool { return b.journalled("wait drift") > 0 })
	if steps := b.steps(false); steps < 25 || steps > 32 {
		t.Errorf("paced after %d requests", steps)
	}
	b.guard("allow")
	must(t, client.Wait())
	contains(t, fmt.Sprint(b.replayed()), "wait drift", "stop drift")
}

func TestTwoSessionsThatThankEachOtherAreStopped(t *testing.T) {
	others := map[string]string{}
	b := newBox(t, func(r drill.Request) drill.Reply {
		if r.Step == 0 {
			_, others[r.Session], _ = strings.Cut(strings.TrimSpace(r.Task), "You work with ")
			return drill.Reply{}.At(large)
		}
		if r.Step > 65 || !strings.Contains(r.News, "Thank you") {
			return drill.Reply{}.At(large)
		}
		message := map[string]any{"to": others[r.Session], "message": "Thank you!", "summary": "thanks"}
		return drill.Do(drill.Call{Tool: "SendMessage", Input: message}).At(large)
	}, "PACE_SECONDS=0.01")
	b.sdkHost("--name", "bob").ask("You work with alice")
	alice := b.sdkHost("--name", "alice")
	alice.ask("You work with bob")
	alice.ask("Thank you")
	b.await("a stop", func() bool { return b.journalled("stop stall") > 0 })
	if requests := b.steps(false); requests < 48 || requests > 60 {
		t.Errorf("the sessions sent %d requests", requests)
	}
}

func TestAStopHookThatWakesTheLoopInOtherWordsIsNotNew(t *testing.T) {
	b := newBox(t, inOrder(), "STALL_MAX=4")
	must(t, b.WriteFile("work/hook.sh", `echo >>turns; n=$(wc -l <turns); [ $n -gt 10 ] && exit
echo "Now do $(echo $n | tr 0-9 k-t)o" >&2; exit 2`))
	b.hook("Stop", `{"type": "command", "asyncRewake": true, "command": "sh hook.sh"}`)
	term := b.attend()
	term.send("go")
	term.see("4 responses in a row brought nothing new")
	equal(t, "requests", b.steps(false), 4)
}

func TestCopilotsStopHookInOtherWordsIsNotNew(t *testing.T) {
	b := copilot.box(t, inOrder(), "STALL_MAX=2")
	must(t, b.WriteFile("work/hook.sh", `echo >>turns; n=$(wc -l <turns); [ $n -gt 6 ] && exit
echo "{\"decision\": \"block\", \"reason\": \"Now do $(echo $n | tr 0-9 k-t)o\"}"`))
	hook := fmt.Sprintf(`{"type": "command", "bash": "cd %s; sh hook.sh"}`, b.Work)
	must(t, b.WriteFile("home/.copilot/hooks/nag.json", `{"version": 1, "hooks": {"agentStop": [`+hook+`]}}`))
	_, _ = b.Headless(b.context(), "go")
	b.journalHas("stop stall")
	equal(t, "requests", b.steps(false), 2)
}
