package cli

import (
	"testing"

	"agent-guard/internal/history"
)

func TestASavingOnAPlanIsNoMoney(t *testing.T) {
	got := savingText(history.Advice{Harness: "codex", USD: 40, Share: 0.2, OnPlan: true})
	if want := "about 20% of your use of Codex"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}
