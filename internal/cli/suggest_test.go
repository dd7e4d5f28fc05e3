package cli

import (
	"strings"
	"testing"

	"agent-guard/internal/history"
)

func TestAChangeOwnsUpToTheInterventionsThatItAddsInBursts(t *testing.T) {
	effect := history.Score{Interruptions: 1, Interventions: 7, BurstsCaught: 4}
	got := changeText(history.Change{Setting: "ROLLING_MAX", From: 12, To: 8, Rule: "starts", Effect: effect})
	if want := "Cost: 1 more interruption, 7 more interventions in all."; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}
