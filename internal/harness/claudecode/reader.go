package claudecode

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const (
	// A message id that is shorter than shortestUniqueID may be a gateway's, which uses one for many responses. Lines
	// with such an id are different responses if they are more than blockGap apart.
	shortestUniqueID = 20
	blockGap         = 2 * time.Minute
	// slowestResponse bounds how long before a response's first line its request can have been sent.
	slowestResponse = 10 * time.Minute
)

// reader turns the lines of one transcript into entries. A response has one line for each block of its content, and
// each of those repeats its usage so far.
type reader struct {
	*transcript.Feed
	state readerState

	// line and model are reused from one line to the next.
	line  line
	model string
	// responseKey is that of the last response, and answered means that it made no call. Only a replay needs them.
	responseKey uint64
	answered    bool
}

// readerState is what a reader needs in order to go on in another process.
type readerState struct {
	// LastAt is the time of the last line that gave an entry.
	LastAt int64 `json:"last_at,omitempty"`
	// ShortID is the last response whose id is too short to be trusted.
	ShortID struct {
		Key     uint64 `json:"key"`
		FirstAt int64  `json:"first_at"`
		LastAt  int64  `json:"last_at"`
	} `json:"short_id,omitzero"`
}

// lineStart begins every message's line. After a crash, one can follow a torn line with no line end between.
var lineStart = []byte(`{"parentUuid":`)

func (r *reader) read(text []byte) transcript.Fault {
	whole := r.Purpose == transcript.ForReplay
	fault := r.line.parse(text, whole)
	if fault == 0 {
		r.readLine(&r.line)
		return 0
	}
	start := bytes.LastIndex(text, lineStart)
	if start <= 0 || r.line.parse(text[start:], whole) != 0 {
		return fault
	}
	r.readLine(&r.line)
	return transcript.Torn
}

func (r *reader) readLine(l *line) {
	r.describeLoop(l)
	if string(l.kind) == billsLine {
		r.readBills(l)
	}
	if r.Purpose != transcript.ForReplay && !l.hasUsage && !l.isError {
		return
	}
	at := cmp.Or(transcript.Time(l.timestamp), r.state.LastAt, r.Modified.UnixMilli())
	switch {
	case l.isError:
		r.readLockOut(l, at)
	case l.isBilled():
		r.readResponse(l, at)
	case r.Purpose == transcript.ForReplay && l.isInput():
		r.readInput(l, at)
	default:
		return
	}
	r.state.LastAt = at
}

func (r *reader) describeLoop(l *line) {
	if r.Project == "" && len(l.cwd) > 0 {
		r.Project = jsonscan.Unescape(l.cwd)
	}
	// Older clients kept an agent's file beside its session's.
	if r.Agent == "" && strings.HasPrefix(r.Session, agentPrefix) && len(l.session) > 0 {
		r.Agent = strings.TrimPrefix(r.Session, agentPrefix)
		r.Session = string(l.session)
	}
	if len(l.session) > 0 && string(l.session) != r.Session {
		r.HoldsCopies = true
	}
	if len(l.entrypoint) > 0 {
		r.Unattended = isHeadless(transcript.Borrow(l.entrypoint))
	}
	if string(l.credential) == "login" {
		r.Billing = guard.OnPlan
	} else if len(l.credential) > 0 {
		r.Billing = guard.Metered
	}
}

// isHeadless reports whether an entry point is the SDK's, as that of `claude -p` is.
func isHeadless(entrypoint string) bool { return strings.HasPrefix(entrypoint, "sdk") }

func (r *reader) readResponse(l *line, at int64) {
	if string(l.model) != r.model {
		r.model = jsonscan.Unescape(l.model)
	}
	key, sideKey := r.responseKeys(l, at)
	spend := transcript.Spend{
		Key:        key,
		SideKey:    sideKey,
		Usage:      l.usage,
		Model:      r.model,
		StatedUSD:  l.usd,
		OnTheSide:  l.sidechain,
		Relayed:    l.relayed,
		Unfinished: l.unfinished,
	}
	entry := transcript.Entry{Kind: transcript.Spent, At: at, Spend: spend}
	if r.Purpose == transcript.ForReplay {
		entry.Line = transcript.LineKey(l.uuid)
		entry.Timing = r.timing(l, at)
	}
	r.Emit(entry)
	for i, extra := range l.extras {
		extra.Key = transcript.Mix(key, int64(i+1))
		extra.SideKey = transcript.Mix(sideKey, int64(i+1))
		extra.Model = cmp.Or(extra.Model, r.model)
		extra.Extra = true
		extra.OnTheSide = l.sidechain
		extra.Relayed = l.relayed
		r.Emit(transcript.Entry{Kind: transcript.Spent, At: at, Spend: extra})
	}
	if r.Purpose == transcript.ForReplay && !l.relayed {
		r.readCalls(l, at, key)
	}
}

// responseKeys returns the values of Spend.Key and Spend.SideKey. Gateways omit the request's id, or use one message
// id for all, but the lines of one response always agree on how much it read.
func (r *reader) responseKeys(l *line, at int64) (key, sideKey uint64) {
	id := l.id
	if len(id) == 0 {
		id = l.uuid
	}
	sideKey = transcript.Mix(transcript.Key(id), l.usage.Input, l.usage.CacheWrite, l.usage.CacheRead)
	if len(id) == 0 {
		sideKey = transcript.Mix(sideKey, at)
	}
	switch {
	case len(l.requestID) > 0:
		return transcript.Key(id, l.requestID), sideKey
	case len(id) >= shortestUniqueID:
		return sideKey, sideKey
	}
	last := &r.state.ShortID
	if sideKey != last.Key || at-last.LastAt > blockGap.Milliseconds() {
		last.Key = sideKey
		last.FirstAt = at
	}
	last.LastAt = at
	return transcript.Mix(sideKey, last.FirstAt), sideKey
}

// timing takes a request to have been sent at the line before its response.
func (r *reader) timing(l *line, at int64) transcript.Timing {
	timing := transcript.Timing{Streamed: true}
	if last := r.state.LastAt; last < at && at-last < slowestResponse.Milliseconds() {
		timing.SentAt = last
	}
	if l.usage.CacheWriteHour > 0 {
		timing.CacheSeconds = 3600
	} else if l.hasCacheSplit && l.usage.CacheWrite > 0 {
		timing.CacheSeconds = 300
	}
	return timing
}
