package history

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// step is an event, cut down to what a decision needs. There are millions, so it is small and holds no pointer.
type step struct {
	at int64
	// line is the same in every copy of the line that the step comes from, or 0.
	line uint64
	// of is the callKey of a call or a result, and otherwise a request's place in its log's requests.
	of                   uint64
	fingerprint, outline uint32
	marks                guard.Marks
	// origin is a prompt's place in origins.
	origin uint8

	kind                       stepKind
	failed, midTurn, automatic bool
}

var origins = []guard.Origin{
	"", guard.FromPerson, guard.FromHeadless, guard.FromSchedule, guard.FromNotification, guard.FromContinuation,
	guard.FromElsewhere,
}

func callKey(id string) uint64 { return transcript.Key([]byte(id)) }

// ticketOf is the id by which the core knows a call.
func ticketOf(callKey uint64) string { return strconv.FormatUint(callKey, 32) }

// stepKind stands for a kind of event in one byte, as there are millions of steps.
type stepKind uint8

const (
	noStep stepKind = iota
	promptStep
	agentStep
	callStep
	resultStep
	requestStep
	responseStep
	compactedStep
	turnEndStep
)

var eventKinds = [...]guard.Kind{
	promptStep:    guard.PromptGate,
	agentStep:     guard.AgentGate,
	callStep:      guard.ToolGate,
	resultStep:    guard.ToolResult,
	requestStep:   guard.RequestGate,
	responseStep:  guard.Response,
	compactedStep: guard.Compacted,
	turnEndStep:   guard.TurnEnd,
}

// stepBuilder puts one loop's entries in the order in which the guard would have got them as events.
type stepBuilder struct {
	steps  []step
	digest *digester
	// event is reused, as there are millions.
	event guard.Event
	// open has the outline of each call that has no result yet. A transcript may tell of one call or result twice.
	open    map[uint64]uint32
	outputs outputs
	// responding means that a response has begun at steps[responseStart], and that its usage is still to come.
	responding    bool
	responseStart int
	// streaming is the step of a response that ends only after its first call has begun. Its kind may be noStep.
	streaming step
}

// stepBuilders keep their room from file to file.
var stepBuilders = sync.Pool{New: func() any {
	return &stepBuilder{open: map[uint64]uint32{}, outputs: outputs{byCall: map[uint32]aside{}}}
}}

func newStepBuilder(digest *digester) *stepBuilder {
	b := stepBuilders.Get().(*stepBuilder)
	b.digest = digest
	return b
}

func (b *stepBuilder) take(entry *transcript.Entry) {
	s := step{at: entry.At, line: entry.Line}
	if entry.Kind == transcript.Called {
		b.addCall(s, entry.Call)
		return
	}
	b.endStreaming()
	switch entry.Kind {
	case transcript.Responding:
		b.beginResponse()
	case transcript.Returned:
		b.addResult(s, entry)
	case transcript.Prompted:
		s.kind = promptStep
		s.midTurn = entry.MidTurn
		b.event = guard.Event{Origin: entry.Origin, Text: entry.Text}
		b.translate(s)
		b.addWithFingerprint(s)
	case transcript.Compacted:
		s.kind = compactedStep
		s.automatic = entry.Automatic
		b.steps = append(b.steps, s)
	case transcript.TurnEnded:
		s.kind = turnEndStep
		b.steps = append(b.steps, s)
		b.responding = false
		clear(b.open)
	}
}

func (b *stepBuilder) addCall(s step, call transcript.Call) {
	s.of = callKey(call.ID)
	if _, isOpen := b.open[s.of]; isOpen && call.ID != "" {
		return
	}
	s.kind = callStep
	b.event = guard.Event{Tool: call.Tool, Input: call.Input}
	b.translate(s)
	b.addWithFingerprint(s)
	b.open[s.of] = b.event.Traits.Outline
	b.outputs.noteCall(b.event.Traits.Outline, b.steps, b.digest.hasher)
	b.endStreaming()
}

func (b *stepBuilder) addResult(s step, entry *transcript.Entry) {
	s.of = callKey(entry.Call.ID)
	outline, isOpen := b.open[s.of]
	if !isOpen {
		return
	}
	delete(b.open, s.of)
	s.kind = resultStep
	b.event = guard.Event{Text: entry.Text, Failed: entry.Failed}
	b.translate(s)
	if b.outputs.setAside(outline, &b.event, &s, len(b.steps)) {
		b.steps = append(b.steps, s)
		return
	}
	b.addWithFingerprint(s)
}

// translate readies b.event, which holds the step's texts.
func (b *stepBuilder) translate(s step) {
	b.event.Kind = eventKinds[s.kind]
	b.event.At = time.UnixMilli(s.at)
	b.digest.translate(&b.event)
}

// addWithFingerprint adds the step whose texts have been translated.
func (b *stepBuilder) addWithFingerprint(s step) {
	b.digest.prepare(&b.event)
	s.fingerprint = b.event.Fingerprint
	s.outline = b.event.Traits.Outline
	s.marks = b.event.Traits.Marks
	s.origin = uint8(max(0, slices.Index(origins, b.event.Origin)))
	s.failed = b.event.Failed
	b.steps = append(b.steps, s)
}

func (b *stepBuilder) beginResponse() {
	if !b.responding {
		b.responding = true
		b.responseStart = len(b.steps)
	}
}

// addResponse adds a request and its response. The request goes before those of its calls that have been read already.
func (b *stepBuilder) addResponse(entry *transcript.Entry, place int) {
	b.endStreaming()
	b.beginResponse()
	b.responding = false
	request := step{kind: requestStep, at: cmp.Or(entry.Timing.SentAt, entry.At), line: entry.Line, of: uint64(place)}
	if b.responseStart < len(b.steps) {
		request.at = b.steps[b.responseStart].at
	}
	b.steps = slices.Insert(b.steps, b.responseStart, request)

	b.streaming = step{
		kind: responseStep,
		at:   max(entry.At, entry.Timing.BeganAt),
		line: entry.Line,
		of:   uint64(place),
	}
	if !entry.Timing.Streamed {
		b.endStreaming()
	}
}

func (b *stepBuilder) endStreaming() {
	if b.streaming.kind != noStep {
		b.steps = append(b.steps, b.streaming)
		b.streaming.kind = noStep
	}
}

// finish returns the steps. The builder must not be used again.
func (b *stepBuilder) finish() []step {
	b.endStreaming()
	steps := slices.Clone(b.steps)
	clear(b.open)
	b.outputs.reset()
	*b = stepBuilder{steps: b.steps[:0], open: b.open, outputs: b.outputs}
	stepBuilders.Put(b)
	return steps
}
