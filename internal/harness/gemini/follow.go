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
	// A process's first prompt is the first hook to name a resumed session's transcript, all of which is old.
	path := a.digest.of(a.transcript)
	if a.event == "BeforeAgent" && a.Transcript != path {
		a.memo.Skip(a.transcript)
	}
	a.Transcript = path
	a.discoverAgents()
	for _, agent := range a.agents() {
		a.follow(agent, a.agentTranscript(agent.File))
	}
	// The main loop's next message comes after all of its calls, including those whose end no hook reported.
	movedOn := a.follow(a.main(), a.transcript)
	if movedOn {
		a.endAgents()
	}
}

func (a *adapter) agentsDir() string {
	return filepath.Join(filepath.Dir(a.transcript), filepath.Base(a.sessionID))
}

func (a *adapter) agentTranscript(file string) string {
	return filepath.Join(a.agentsDir(), file+transcriptSuffix)
}

// clockSlack allows for the file systems that keep times to two seconds.
const clockSlack = 2

// discoverAgents adds a loop for each transcript that has appeared since the main loop called for agents.
func (a *adapter) discoverAgents() {
	if a.DelegatedAt == 0 {
		return
	}
	entries, _ := os.ReadDir(a.agentsDir())
	for _, entry := range entries {
		file, isTranscript := strings.CutSuffix(entry.Name(), transcriptSuffix)
		info, err := entry.Info()
		if !isTranscript || err != nil || info.ModTime().Unix() < a.DelegatedAt-clockSlack {
			continue
		}
		running := slices.ContainsFunc(a.Loops, func(l *loop) bool { return l.File == file })
		// An agent that has ended is known by its transcript's having been read.
		if !running && !a.memo.Follows(a.agentTranscript(file)) {
			a.Loops = append(a.Loops, &loop{File: file, gateState: gateState{ID: file}})
		}
	}
}

// follow reports a loop's new responses, and notes what it is about to do. It returns whether the loop has a new
// message to send.
func (a *adapter) follow(l *loop, path string) (hasMessage bool) {
	r := &reader{Feed: &transcript.Feed{File: transcript.File{Path: path}}}
	r.Take = func(entry *transcript.Entry) {
		switch entry.Kind {
		case transcript.Prompted:
			hasMessage = true
			if !l.isAgent() {
				a.SentAt = entry.At
			}
			a.takeMessage(l, entry.Text)
		case transcript.Responding:
			a.correctTwins(l)
		case transcript.Scheduled:
			a.takeSchedule(l, entry.Calls)
		}
	}
	r.Follow(a.memo, &r.state, r.read, func(response *guard.Event) { a.takeResponse(l, response) })
	return hasMessage
}

func (a *adapter) takeMessage(l *loop, text string) {
	if l.isAgent() && l.Task == "" {
		l.Task = a.digest.of(text)
	}
	l.MessageWaits = true
	l.Scheduled = nil
}

func (a *adapter) takeResponse(l *loop, response *guard.Event) {
	at := response.At.UnixMilli()
	if !response.Continues {
		// A reader that began in the middle of a file does not know the response that was counted before that.
		if at == l.RespondedAt && !response.At.IsZero() {
			return
		}
		l.RespondedAt = at
		l.Requesting = false
	}
	a.add(l, *response)
}

func (a *adapter) takeSchedule(l *loop, calls []transcript.Call) {
	l.Scheduled = nil
	for _, c := range calls {
		l.Answered = l.Answered || c.Tool == answerTool
		l.Scheduled = append(l.Scheduled, a.digest.call(c.Tool, c.Input))
	}
}

func (a *adapter) endAgent(agent *loop) {
	if agent.Gated && agent.Refusal == "" {
		a.add(agent, guard.Event{Kind: guard.TurnEnd})
	}
	a.Loops = without(a.Loops, agent)
}

func (a *adapter) endAgents() {
	for _, agent := range slices.Clone(a.agents()) {
		a.endAgent(agent)
	}
	a.DelegatedAt = 0
}
