package adaptertest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/history"
)

// story is a seeded transcript, with the truth about it.
type story struct {
	*rand.Rand
	*clock
	lines []object
	spent guard.Usage
	// began is the time of each response's first line.
	began []time.Time
}

func sum(a, b guard.Usage) guard.Usage {
	return guard.Usage{
		Input: a.Input + b.Input, Output: a.Output + b.Output,
		CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite,
	}
}

func (s *story) add(lines ...object) { s.lines = append(s.lines, lines...) }

func (s *story) oneIn(n int) bool { return s.IntN(n) == 0 }

// spend makes up a usage, and counts it.
func (s *story) spend(writesCache bool) guard.Usage {
	u := guard.Usage{Input: 1 + s.Int64N(900), Output: 10 + s.Int64N(900), CacheRead: s.Int64N(9000)}
	if writesCache {
		u.CacheWrite = s.Int64N(900)
	}
	s.spent = sum(s.spent, u)
	return u
}

// respond is spend for a response whose first line comes next.
func (s *story) respond(writesCache bool) guard.Usage {
	s.began = append(s.began, s.now.Add(time.Second))
	return s.spend(writesCache)
}

const responses = 25

// claude writes responses of several lines with placeholders, advisors, errors, and old lines that come again.
// A gateway has one short id for all, and no request ids.
func (s *story) claude() {
	gateway := s.oneIn(3)
	for n := range responses {
		s.add(s.claudePrompt("go"))
		final := s.respond(true)
		for left := s.IntN(3); left >= 0; left-- {
			usage := claudeUsage(final)
			if left > 0 {
				usage["output_tokens"] = 3 - left
			} else if s.oneIn(5) {
				advice := claudeUsage(s.spend(false))
				advice["type"] = "advisor_message"
				usage["iterations"] = []object{advice}
			}
			line := s.claudeResponse(fmt.Sprint("msg_", n), usage)
			if gateway {
				line["message"].(object)["id"] = "msg"
				delete(line, "requestId")
			}
			s.add(line)
		}
		if s.oneIn(6) {
			s.add(s.claudeLine("assistant", object{"model": "<synthetic>", "usage": object{"input_tokens": 7}}))
		}
		if !gateway && s.oneIn(8) {
			s.add(s.lines[s.IntN(len(s.lines)):]...)
		}
	}
}

// codex writes either records or only running totals, with totals that are sent again. A fork begins with its origin's.
func (s *story) codex() {
	hasRecords := s.oneIn(2)
	var total guard.Usage
	if s.oneIn(2) {
		total = guard.Usage{Input: 5000}
		meta := s.codexLine("session_meta", object{"id": "s", "forked_from_id": "o", "subagent_history_start_ordinal": 9})
		s.add(meta, s.codexLine("session_meta", object{"id": "o"}))
		if hasRecords {
			s.add(s.codexRecord("o", "inherited", total))
		}
		s.add(s.codexTotal(total, total), s.codexEvent("task_started", object{}))
		s.lines[len(s.lines)-1]["ordinal"] = 9
	} else {
		s.add(s.codexMeta("exec"))
	}
	for n := range responses {
		usage := s.respond(true)
		total = sum(total, usage)
		s.add(s.codexItem("reasoning", object{}), s.codexItem("function_call", object{"name": "wait", "call_id": "c"}))
		if hasRecords {
			s.add(s.codexRecord("s", fmt.Sprint("resp_", n), usage))
		}
		s.add(s.codexItem("function_call_output", object{"call_id": "c"}))
		for range 1 + s.IntN(2) {
			s.add(s.codexTotal(total, usage))
		}
	}
}

// gemini writes each response more than once, and now and then an old one.
func (s *story) gemini() {
	var written []object
	for n := range responses {
		s.add(s.geminiMessage("go"))
		written = append(written, s.geminiResponse(fmt.Sprint("response", n), s.respond(false)))
		s.add(slices.Repeat(written[n:], 1+s.IntN(3))...)
		s.add(object{"$set": object{}})
		if s.oneIn(4) {
			s.add(written[s.IntN(len(written))])
		}
	}
}

// copilot writes the responses of the main loop and of an agent, and requests of its own.
func (s *story) copilot() {
	for range responses {
		line := s.copilotRecord("conversation-agent", s.respond(true))
		if s.oneIn(3) {
			line["agentId"] = "agent"
		}
		s.add(line, s.copilotLine("assistant.message", object{}))
		if s.oneIn(5) {
			s.add(s.copilotRecord("conversation-compaction", s.spend(true)))
		}
	}
}

func TestHooksThatReadAnyPiecesCountWhatHistoryCounts(t *testing.T) {
	for name, c := range map[string]struct {
		write              func(*story)
		start, middle, end string
	}{
		"claude-code": {(*story).claude, "SessionStart", "Stop", "SessionEnd"},
		"codex":       {(*story).codex, "SessionStart", "PostCompact", "SessionEnd"},
		"gemini":      {(*story).gemini, "SessionStart", "AfterAgent", "SessionEnd"},
		"copilot":     {(*story).copilot, "sessionStart", "agentStop", "sessionEnd"},
	} {
		for seed := range uint64(12) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				s := &story{Rand: rand.New(rand.NewPCG(seed, 11)), clock: newClock()}
				c.write(s)
				r := newRig(t, name)
				r.hook(c.start, nil)
				longest := 200 << s.IntN(6)
				for text := jsonLines(s.lines...); text != ""; {
					cut := min(len(text), 100+s.IntN(longest))
					r.write(r.transcript, text[:cut])
					text = text[cut:]
					r.hook(c.middle, nil)
				}
				r.hook(c.end, nil)
				s.compare(r)
			})
		}
	}
}

func (s *story) compare(r *rig) {
	var live guard.Usage
	var began []time.Time
	for _, e := range r.reported(guard.Response) {
		live = sum(live, *e.Usage)
		if !e.Continues {
			began = append(began, e.At.UTC())
		}
	}
	equal(r.t, "live spend", live, s.spent)
	equal(r.t, "the times of the responses", fmt.Sprint(began), fmt.Sprint(s.began))
	whole := history.Sum(r.scan().Spends)
	read := guard.Usage{Input: whole.Input, Output: whole.Output, CacheRead: whole.CacheRead, CacheWrite: whole.CacheWrite}
	equal(r.t, "spend in history", read, s.spent)
	equal(r.t, "requests in history", whole.Requests, responses)
}

func TestClaudeHooksCountTheResponseBeforeACompaction(t *testing.T) {
	r := newRig(t, "claude-code")
	r.hook("SessionStart", nil)
	r.record(newClock().claudeResponse("msg", claudeUsage(guard.Usage{Output: 400_000})))
	r.hook("SessionStart", object{"source": "compact"})
	equal(t, "responses", len(r.reported(guard.Response)), 1)
}

func TestCodexCountsTheLastResponseOfAnAgentThatFails(t *testing.T) {
	r := newRig(t, "codex")
	c := newClock()
	r.hook("SessionStart", nil)
	r.codexSpawns("kid", "name")
	r.write(r.agentTranscript("kid"), jsonLines(
		c.codexRecord("kid", "resp", guard.Usage{Input: 500}),
		c.codexEvent("task_complete", object{"error": object{}}),
	))
	r.hook("Stop", nil)
	responses := r.reported(guard.Response)
	if len(responses) != 1 || responses[0].Loop != "kid" {
		t.Errorf("responses: %v", responses)
	}
	equal(t, "turns that ended", len(r.reported(guard.TurnEnd)), 2)
}

func TestCopilotCountsOnResumeOnlyWhatWasSpentUnderTheGuard(t *testing.T) {
	for guarded, want := range map[bool]int{true: 1, false: 0} {
		r := newRig(t, "copilot")
		// A short run has ended before Copilot writes its transcript.
		r.check(os.Remove(r.transcript))
		if guarded {
			r.hook("sessionStart", object{"source": "new"})
			r.hook("sessionEnd", nil)
		}
		r.record(newClock().copilotRecord("", guard.Usage{Input: 10}))
		r.hook("sessionStart", object{"source": "resume"})
		equal(t, fmt.Sprint("responses, guarded: ", guarded), len(r.reported(guard.Response)), want)
	}
}
