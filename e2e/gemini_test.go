package e2e

import (
	"testing"

	"agent-guard/internal/drill"
)

// It reports neither cache writes nor automatic compactions.
var gemini = withTraits("gemini", traits{
	cannotTrip:     []string{"cache-rewrites", "compactions"},
	folderArgument: "dir_path",
	dialog:         dialogKeys{sign: geminiDialog, choose: chooseInGemini},
})

func TestGeminiDoctorFindsTheSettingsThatTurnHooksOff(t *testing.T) {
	b := gemini.box(t, inOrder())
	must(t, b.WriteFile("home/.gemini/settings.json", "{\n  // A comment is no problem.\n}\n"))
	b.guard("install", "gemini")
	contains(t, b.doctor(), "ok: installed")
	must(t, b.WriteFile("work/.gemini/settings.json", `{"hooksConfig": {"enabled": false, "disabled": ["agent-guard"]}}`))
	contains(t, b.doctor(), "hooksConfig.enabled is false", "hooks are disabled")
}

func TestGeminiTellsLoopsApart(t *testing.T) {
	b := gemini.box(t, func(r drill.Request) drill.Reply {
		switch {
		case r.Agent == "" && r.Step == 0:
			return drill.Do(drill.Agent("Secret stuck"), drill.Agent("Secret busy"))
		case r.Agent == "Secret stuck" && r.Step < 18:
			return failing(1)[0]
		case r.Agent == "Secret busy" && r.Step < 8:
			return drill.Do(drill.Shell("echo secret %d", r.Step))
		}
		return drill.Reply{}
	})
	b.headless("go")
	equal(t, "loops that finished", b.tally().Finished, 2)
	equal(t, "stops", b.journalled("stop refusals"), 1)
	contains(t, b.modelRead(), "in a row in the same way", "wind down now", "its result is partial")
	for _, x := range b.API.Exchanges() {
		if x.Agent == "Secret busy" {
			lacks(t, x.News, "agent-guard:")
		}
	}
	equal(t, "private state", b.sh("grep -rilE 'secret|missing.txt|generalist' "+b.stateDir()+" || true"), "")
}

// geminiReopening is a project's settings with a hook that reopens the first 8 turns.
const geminiReopening = `{"hooks": {"AfterAgent": [{"hooks": [{"type": "command",
	"command": "echo >>turns; [ $(wc -l <turns) -gt 8 ] || { echo Not done. >&2; exit 2; }"}]}]}}`

func TestGeminiHookThatReopensTheTurnRestartsNothing(t *testing.T) {
	b := gemini.box(t, inOrder(), "STALL_MAX=3")
	must(t, b.WriteFile("work/.gemini/settings.json", geminiReopening))
	b.headless("go")
	equal(t, "stops", b.journalled("stop stall"), 1)
	if n := b.steps(false); n > 5 {
		t.Errorf("%d requests", n)
	}
}

func TestGeminiQueuesAgentsThatHaveTheSamePrompt(t *testing.T) {
	same := drill.Agent("Same")
	b := gemini.box(t, inOrder(drill.Do(same, same, same, same, same, same)), "AGENT_MAX=1")
	b.headless("go")
	equal(t, "agents' requests", b.steps(true), 6)
	contains(t, b.guard("status"), "6 starts in", "0 of 1 agent")
}

func TestGeminiAtATerminalALoopWithNoCallIsStoppedUntilAPersonsPrompt(t *testing.T) {
	b := gemini.boxOnABudget(t, func(drill.Request) drill.Reply { return dearly(drill.Reply{Text: "Still at it."}) })
	must(t, b.WriteFile("work/.gemini/settings.json", geminiReopening))
	term := geminiAsItComes(b)
	term.see("Type your message")
	term.send("first")
	b.await("the hook to give up", func() bool { return b.sh("cat turns 2>/dev/null | wc -l") == "9\n" })
	term.see("agent-guard: stopped")
	stopped := b.steps(false)
	equal(t, "requests", stopped, 5)
	term.send("second")
	b.await("another request", func() bool { return b.steps(false) > stopped })
}
