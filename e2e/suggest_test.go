package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/engine/journal"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/textfile"
)

// uncommented joins the lines of a text that was broken to fit, with or without the signs of a comment.
func uncommented(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "# ", "")), " ")
}

// applySuggestion gives a shell what --suggest has printed.
func (b *box) applySuggestion(script string) {
	_, printed := b.timed("", "/bin/sh", "-ec", script)
	equal(b.t, "settings saved", strings.Count(printed, "Saved "), strings.Count(script, "agent-guard config set "))
}

// writeColdResumes writes a session of yesterday that is resumed six times, and writes 440k tokens each time.
func (b *box) writeColdResumes(model string) {
	var lines string
	for i := range 7 {
		at := time.Now().Add(time.Duration(3*i-30) * time.Hour).Format(time.RFC3339)
		lines += fmt.Sprintf(`{"type":"user","timestamp":%q,"cwd":"/src/shop","message":{"role":"user","content":"Mend the till"}}`+"\n", at)
		lines += fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"m%d","model":%q,"usage":{"cache_creation_input_tokens":440000}}}`+"\n", at, i, model)
	}
	must(b.t, b.WriteFile("home/.claude/projects/p/cold.jsonl", lines))
}

func TestColdResumesAreReplayedAndGivenUpOnlyAfterYeses(t *testing.T) {
	b := newBox(t, inOrder())
	b.writeColdResumes("claude-opus-5-5")
	report := b.guard("replay")
	contains(t, uncommented(report), "$13.20",
		"shop: Mend the till ask (dormant rule), $2.20 at stake: the cache has expired after 3 h")
	kept := b.guard("replay", "--suggest")
	contains(t, uncommented(kept), "dormant still interrupts 6 times, and has $13.20 at stake")
	lacks(t, kept, "config set")

	yes := guard.Record{Time: time.Now(), What: guard.WhatAnswer, Rule: "dormant", Detail: string(guard.Yes)}
	must(t, journal.Journal{Dir: filepath.Join(b.stateDir(), "journal")}.Append(slices.Repeat([]guard.Record{yes}, 3)))
	raised := b.guard("replay", "--suggest", "--set", "budget_usd=0")
	contains(t, uncommented(raised), "yes to 3 of 3 questions by dormant", "Cost: $13.20 that is no longer asked about",
		"config set dormant_usd 3", "config set budget_usd '$0'")
	b.applySuggestion(raised)
	equal(t, "interventions under the suggestion", len(b.replay().Interventions), 0)
	for line := range strings.SplitSeq(report+kept+raised, "\n") {
		equal(t, "80 columns hold "+line, textfile.Width(line) <= 80, true)
	}
}

func TestAReplayGivesTokensWhereThereIsNoPrice(t *testing.T) {
	b := newBox(t, inOrder())
	b.writeColdResumes("a-local-model")
	report := b.guard("replay") + b.guard("replay", "--suggest")
	contains(t, report, "440k tokens at stake")
	lacks(t, report, "$0.00")
}
