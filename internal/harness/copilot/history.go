package copilot

import (
	"cmp"
	"path/filepath"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// A session's file holds its agents too.
func listTranscripts() ([]transcript.File, []string, []error) {
	roots := []string{sessionsDir()}
	files, problems := transcript.Find(name, roots, []string{transcriptName}, func(f *transcript.File, _ []string) {
		f.Session = filepath.Base(filepath.Dir(f.Path))
	})
	return files, roots, problems
}

func readTranscript(log *transcript.Log) error {
	// callers is the agent that made each call for an agent.
	callers := map[string]string{}
	return log.ReadFile(func(text []byte) transcript.Fault {
		l, fault := parseLine(text)
		if fault != 0 {
			return fault
		}
		switch loop := log.Loop(l.agent); {
		case l.kind == "session.start":
			log.Project = jsonscan.Field(l.field("context").Raw(), "cwd").Text()
		case l.kind == usageLine:
			addResponse(loop, l)
		case l.kind == "subagent.started":
			loop.Call = l.field("toolCallId").Text()
			loop.Parent = callers[loop.Call]
		case log.Prepare != nil:
			if l.kind == "tool.execution_start" && l.field("toolName").Text() == agentTool {
				callers[l.field("toolCallId").Text()] = l.agent
			}
			addStep(loop, l)
		}
		return 0
	})
}

func (l line) step(log *transcript.Log, kind guard.Kind) transcript.Step {
	step := transcript.Step{Kind: kind, At: cmp.Or(transcript.Time(l.timestamp), log.Modified.UnixMilli())}
	if len(l.id) > 0 {
		step.Line = transcript.Key(l.id)
	}
	return step
}

func addResponse(log *transcript.Log, l line) {
	r, sent, answered := l.response(), l.step(log, guard.RequestGate), l.step(log, guard.Response)
	r.At, r.Key = answered.At, transcript.Key(l.id, l.timestamp)
	r.Twin = r.Key
	if place, isNew := log.Add(r); isNew && !r.Extra && log.Prepare != nil {
		sent.At -= jsonscan.Field(l.field("usage").Raw(), "duration").Count()
		sent.Request, answered.Request = int32(place), int32(place)
		log.Steps = append(log.Steps, sent, answered)
	}
}

func addStep(log *transcript.Log, l line) {
	switch {
	case l.kind == "user.message" && l.agent == "":
		prompt := guard.Event{Attended: true, Text: l.field("content").Text()}
		if l.field("isAutopilotContinuation").Bool() {
			prompt.Origin = guard.FromContinuation
		}
		log.Gate(l.step(log, guard.PromptGate), prompt)
	case l.kind == "tool.execution_start":
		step := l.step(log, guard.ToolGate)
		step.Ticket = l.field("toolCallId").Text()
		log.Gate(step, guard.Event{Tool: l.field("toolName").Text(), Input: l.field("arguments").Raw()})
	case l.kind == "tool.execution_complete":
		step := l.step(log, guard.ToolResult)
		output := jsonscan.Field(l.field("result").Raw(), "content").Text() + jsonscan.Field(l.field("error").Raw(), "message").Text()
		step.Ticket, step.Failed = l.field("toolCallId").Text(), !l.field("success").Bool() || exitedBadly(output)
		log.Gate(step, guard.Event{Text: output})
	case l.kind == "subagent.completed" || l.kind == "subagent.failed":
		log.Steps = append(log.Steps, l.step(log, guard.TurnEnd))
	case l.kind == compactionLine && l.field("success").Bool():
		step := l.step(log, guard.Compacted)
		step.Automatic = l.automatic()
		log.Steps = append(log.Steps, step)
	}
}
