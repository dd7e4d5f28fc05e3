package e2e

import (
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/testkit/mangle"
)

func TestMangledPayloadsAndTranscriptsBreakNothing(t *testing.T) {
	t.Parallel()
	for client, stage := range map[string]*drill.Stage{"claude": claudeHooks, "codex": stageOf("codex"), "gemini": stageOf("gemini"), "copilot": copilotStage(t)} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			b := newBoxOn(t, stage, client, inOrder(drill.Do(drill.Agent("Part")), failing(1)[0]), "QUEUE_SECONDS=0", "PACE_SECONDS=0.001")
			calls, random := b.recordHooks(), rand.New(rand.NewPCG(6, 8))
			transcripts := map[string]string{}
			must(t, filepath.WalkDir(b.Home, func(path string, _ fs.DirEntry, err error) error {
				if data, _ := os.ReadFile(path); filepath.Ext(path) == ".jsonl" && !strings.HasPrefix(path, b.stateDir()) {
					transcripts[path] = string(data)
				}
				return err
			}))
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
}
