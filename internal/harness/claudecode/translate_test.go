package claudecode

import (
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

func translated(e guard.Event) guard.Event {
	translate(&e)
	e.Digest(fingerprint.New(nil), time.Time{})
	return e
}

func TestLabelsAndSavedOutputNamesAreCosmetic(t *testing.T) {
	call := func(tool, input string) uint32 {
		return translated(guard.Event{Kind: guard.ToolGate, Tool: tool, Input: []byte(input)}).Fingerprint
	}
	if call("Bash", `{"command":"ls","description":"List"}`) != call("Bash", `{"description":"List again","command":"ls","timeout":9000}`) {
		t.Error("a shell call's label counts")
	}
	if call("mcp__issues__create", `{"description":"a"}`) == call("mcp__issues__create", `{"description":"b"}`) {
		t.Error("another tool's argument is taken for a label")
	}
	result := func(name string) uint32 {
		return translated(guard.Event{Kind: guard.ToolResult, Text: "<persisted-output>\nSaved to: /s/tool-results/" + name + ".txt\n"}).Fingerprint
	}
	if result("abc") != result("xyz") {
		t.Error("the name of a saved output counts")
	}
}

func TestAnSDKPromptIsAPersonsOnlyWithASurface(t *testing.T) {
	for attended, want := range map[bool]guard.Origin{true: guard.FromPerson, false: guard.FromHeadless} {
		if got := translated(guard.Event{Kind: guard.PromptGate, Origin: "sdk", Attended: attended}).Origin; got != want {
			t.Errorf("attended %v: %s", attended, got)
		}
	}
	if got := translated(guard.Event{Kind: guard.Command, Origin: "person"}).Origin; got != guard.FromElsewhere {
		t.Errorf("an origin that the client does not have: %s", got)
	}
}

func TestResetInProse(t *testing.T) {
	at := time.Date(2026, 12, 31, 22, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"resets 11:30pm (UTC)": 90 * time.Minute, "resets 3am (UTC)": 5 * time.Hour, "resets Jan 2, 9am (Asia/Tokyo)": 26 * time.Hour,
	} {
		if got := time.UnixMilli(proseReset("You've hit your limit · "+text, at)).Sub(at); got != want {
			t.Errorf("%s: in %s", text, got)
		}
	}
}
