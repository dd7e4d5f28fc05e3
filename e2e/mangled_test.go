package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/testkit/mangle"
)

func TestMangledPayloadsAndTranscriptsBreakNothing(t *testing.T) {
	eachSetup(t, setup.usesHooks, func(t *testing.T, s setup) {
		b := s.box(t, inOrder(drill.Do(drill.Agent("Part")), failing(1)[0]), "QUEUE_SECONDS=0", "PACE_SECONDS=0.001")
		calls := b.recordHooks()
		transcripts := b.transcripts()
		random := rand.New(rand.NewPCG(6, 8))
		if len(calls) < 5 || len(transcripts) == 0 {
			t.Fatalf("recorded %d hooks and %d transcripts", len(calls), len(transcripts))
		}
		for range 30 {
			for path, text := range transcripts {
				var damaged strings.Builder
				for line := range strings.Lines(strings.Repeat(text, 3)) {
					damaged.WriteString(mangle.Text(random, strings.TrimSpace(line)) + "\n")
				}
				must(t, os.WriteFile(path, []byte(damaged.String()), 0o600))
			}
			for _, call := range calls {
				_, answer := b.timed(mangle.Text(random, call.payload), binary, call.args...)
				lacks(t, answer, "a fault in agent-guard")
				for line := range strings.Lines(answer) {
					equal(t, "the answer "+line+" is JSON", json.Valid([]byte(line)), true)
				}
			}
			_, report := b.timed("", "/bin/sh", "-c", "agent-guard replay --json 2>/dev/null")
			equal(t, "the replay is JSON", json.Valid([]byte(report)), true)
		}
	})
}
