package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// BenchmarkStatus names 100 live sessions and their agents, among 2,000 transcripts in 100 projects. Each live
// transcript is a real one of Claude Code's, grown to 2 MB.
func BenchmarkStatus(b *testing.B) {
	const live, ended, size = 100, 19, 2 << 20
	box := newBoxFor(b, "claude", inOrder(drill.Do(drill.Distinct(0))))
	box.headless("Mend the login form")
	transcript := box.sh("cat $HOME/.claude/projects/*/*.jsonl")
	transcript = strings.Repeat(transcript, size/len(transcript)+1)

	must(b, box.WriteFile("home/.config/agent-guard/config.toml", "agent_max = 100\nrolling_max = 0\n"))
	// The shell stands for the sessions' process, so that this one is no part of them.
	bridge := pipeTo(b, box.Home, "/bin/sh", "-c", binary+" bridge claude-code; exit")
	for i := range live {
		session := fmt.Sprintf("%08d-4158-4c3a-8d31-26cd7921f1c2", i)
		path := fmt.Sprintf("home/.claude/projects/project%d/%s", i, session)
		must(b, box.WriteFile(path+".jsonl", transcript+fmt.Sprintf(`{"type":"ai-title","aiTitle":"Title %d"}`, i)))
		must(b, box.WriteFile(path+"/subagents/agent-a1.meta.json", `{"description":"Check the parser"}`))
		for j := range ended {
			must(b, box.WriteFile(fmt.Sprintf("home/.claude/projects/project%d/e%03d%04d.jsonl", i, i, j), "{}"))
		}
		bridge.step(session, i, "")
		bridge.exchange(fmt.Sprintf(`{"id":1,"session":%q,"kind":"request","loop":"a1","ticket":"a"}`, session))
	}

	var wall, cpu []time.Duration
	for range 21 {
		status := box.Command(b.Context(), binary, "status")
		began := time.Now()
		output, err := status.Output()
		wall = append(wall, time.Since(began))
		must(b, err)
		cpu = append(cpu, status.ProcessState.UserTime()+status.ProcessState.SystemTime())
		equal(b, "sessions with names", strings.Count(string(output), "work: Title "), live)
		equal(b, "agents with tasks", strings.Count(string(output), "agent 1: Check the parser"), live)
	}
	reportMS(b, "status", median(wall))
	reportMS(b, "status-cpu", median(cpu))
}
