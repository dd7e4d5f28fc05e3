package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// catchUp reads what the session's transcripts have gained.
func (a *adapter) catchUp() {
	// A process's first prompt is the first to name a resumed session's transcript, all of which is old.
	if path := digest(a.transcript); a.event == "BeforeAgent" && a.Transcript != path {
		a.memo.Skip(a.transcript)
	}
	a.Transcript = digest(a.transcript)
	a.discoverAgents()
	for _, agent := range a.agents() {
		a.follow(agent, filepath.Join(a.agentsDir(), agent.File+".jsonl"))
	}
	// The main loop's next message comes after all of its calls, including those whose end no hook reported.
	if a.follow(a.main(), a.transcript) {
		a.endAgents()
	}
}

func (a *adapter) agentsDir() string {
	return filepath.Join(filepath.Dir(a.transcript), filepath.Base(a.session))
}

func (a *adapter) discoverAgents() {
	if a.Delegated == 0 {
		return
	}
	entries, _ := os.ReadDir(a.agentsDir())
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".jsonl")
		if !ok || slices.ContainsFunc(a.Loops, func(l *loop) bool { return l.File == id }) || a.memo.Get("ended "+id) != "" {
			continue
		}
		// Some file systems keep times to two seconds.
		if info, err := entry.Info(); err == nil && info.ModTime().Unix() >= a.Delegated-2 {
			a.Loops = append(a.Loops, &loop{File: id, passage: passage{ID: id}})
		}
	}
}

// follow reports a loop's new responses and notes its scheduled calls. It returns whether the loop has a new message to send.
func (a *adapter) follow(l *loop, path string) (moved bool) {
	a.memo.Follow(path, nil, func(text []byte) {
		switch line, _ := parseLine(text); string(line.kind) {
		case "user":
			if l.Task == "" && l.ID != "" {
				l.Task = digest(line.text())
			}
			l.Due, l.Scheduled, moved = true, nil, true
		case "gemini":
			a.response(l, line)
		}
	})
	return moved
}

func (a *adapter) response(l *loop, line line) {
	id, at := digest(line.id), transcript.Time(line.timestamp)
	if at < l.At {
		return
	}
	a.reclaim(l)
	if usage := line.usage(); usage.Tokens() > 0 && id != l.Response {
		l.Response, l.At, l.Requesting = id, at, false
		a.add(l, guard.Event{Kind: guard.Response, Model: string(line.model), Usage: &usage})
	}
	calls := line.toolCalls()
	l.Answered = l.Answered || slices.ContainsFunc(calls, func(c recordedCall) bool { return c.tool == answerTool })
	if len(calls) == 0 || slices.ContainsFunc(calls, func(c recordedCall) bool { return c.status != "scheduled" }) {
		return
	}
	l.Scheduled = nil
	for _, c := range calls {
		l.Scheduled = append(l.Scheduled, &call{Tool: digest(c.tool), Input: digest(c.input)})
	}
}

func (a *adapter) endAgent(agent *loop) {
	if agent.Gated && agent.Refusal == "" {
		a.add(agent, guard.Event{Kind: guard.TurnEnd})
	}
	a.Loops = without(a.Loops, agent)
	a.memo.Set("ended "+agent.File, "1")
}

func (a *adapter) endAgents() {
	for _, agent := range slices.Clone(a.agents()) {
		a.endAgent(agent)
	}
	a.Delegated = 0
}
