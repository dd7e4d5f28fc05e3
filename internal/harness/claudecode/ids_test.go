package claudecode

import (
	"fmt"
	"strings"
	"testing"

	"agent-guard/internal/guard"
)

func TestTheClientsOwnIDsAreCosmetic(t *testing.T) {
	for _, format := range []string{
		`{"success":true,"message":"sent","msg_id":"231a611f-%s"}`,
		`[{"type":"text","text":"{\"success\":true,\"msg_id\":\"231a611f-%s\"}"}]`,
		`{"success":true,"message":"Resuming agent a%[1]s","resumedAgentId":"a%[1]s0123456789","pin":{"ref":"%[1]s"}}`,
		"Launched.\nagentId: a%[1]s0123456789 (to: 'a%[1]s0123456789')",
		strings.Repeat("A long report. ", 500) + "\nagentId: a%s0123456789 (use SendMessage)",
		`<cross-session-message from="uds:a" hop-chain="%s">` + "\nThanks\n</cross-session-message>",
	} {
		fingerprint := func(id string) uint32 {
			return translated(guard.Event{Kind: guard.ToolResult, Text: fmt.Sprintf(format, id)}).Fingerprint
		}
		if fingerprint("656cff") != fingerprint("be7ec0") {
			t.Errorf("the id counts in %.80s", format)
		}
	}
}

func TestAHooksFeedbackIsNoNotification(t *testing.T) {
	for text, want := range map[string]guard.Origin{
		"<task-notification>\n<summary>Stop hook feedback</summary>\n</task-notification>\nNot done.": guard.FromContinuation,
		"<task-notification>\n<task-id>b1</task-id>\n<result>I mended the Stop hook.</result>":        guard.FromNotification,
	} {
		got := translated(guard.Event{Kind: guard.PromptGate, Origin: "task-notification", Text: text}).Origin
		if got != want {
			t.Errorf("%q comes from %s", text, got)
		}
	}
}

func TestAQuestionThatTimedOutIsNoAnswer(t *testing.T) {
	for text, want := range map[string]bool{
		"No response after 60s":                          true,
		`[{"type":"text","text":"No response after 60s"`: true,
		"log: No response after 60s":                     false,
		"Your questions have been answered: ":            false,
	} {
		if got := translated(guard.Event{Kind: guard.ToolResult, Text: text}).Failed; got != want {
			t.Errorf("%q: failed is %v", text, got)
		}
	}
}
