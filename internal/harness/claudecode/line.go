package claudecode

import (
	"bytes"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// line is what the guard reads of one line of a transcript. Its slices point into that line.
type line struct {
	kind, subtype, uuid, timestamp, requestID []byte
	session, cwd, entrypoint, credential      []byte
	// These are JSON objects.
	origin, attachment, compaction, quota, modelUsage []byte
	// meta marks a message that the client wrote itself, summary that of a compaction, and local a response for which
	// no request was sent.
	sidechain, meta, summary, isError, local bool

	// usd is the cost of the response, which only old clients record.
	usd float64
	// hasUnknownCost means that the client had no price for some model of modelUsage.
	hasUnknownCost bool

	// The rest is of the line's message.
	id, model, content []byte
	usage              guard.Usage
	// blocks is the parts of the content, if the whole line was read.
	blocks []block
	// extras is the work that is billed on top of the response.
	extras []transcript.Spend
	// hasCacheSplit means that the usage says how long its cache writes last.
	hasUsage, hasCacheSplit, unfinished bool
	// relayed means that the message is an agent's, quoted in a progress record.
	relayed bool
}

// isBilled reports whether the line is part of a response that came from a model.
func (l *line) isBilled() bool { return l.hasUsage && !l.local && string(l.model) != "<synthetic>" }

// tailSize is how far from its end a response's line says that it is one.
const tailSize = 512

// parse reads a line. Unless whole is set it stops as soon as the line is seen to hold no spend, which
// leaves most of a transcript's bytes unread.
func (l *line) parse(text []byte, whole bool) transcript.Fault {
	*l = line{extras: l.extras[:0], blocks: l.blocks[:0]}
	s := jsonscan.New(text)
	if s.Peek() != '{' {
		return transcript.Foreign
	}
	stopped := l.readRecord(s, whole)
	switch {
	case stopped && hasDoubtfulEnd(text):
		return l.parse(text, true)
	case stopped:
		return 0
	case s.Fault && s.Ended():
		return transcript.Torn
	case s.Fault || !s.Ended() || len(l.kind) == 0 && !l.hasUsage:
		return transcript.Foreign
	}
	return 0
}

// hasDoubtfulEnd reports whether a line that began as no response is torn, or runs on into one.
func hasDoubtfulEnd(text []byte) bool {
	tail := text[max(0, len(text)-tailSize):]
	return tail[len(tail)-1] != '}' || bytes.Contains(tail, []byte(`"assistant"`))
}

// mayHoldSpend reports whether a line of this type can tell of spend or of how it is billed.
func (l *line) mayHoldSpend() bool {
	kind := string(l.kind)
	return l.hasUsage || kind == "assistant" || kind == "progress" || kind == "api-request-route" || kind == billsLine
}

// readRecord reports whether it stopped early.
func (l *line) readRecord(s *jsonscan.Scanner, whole bool) (stopped bool) {
	for key := range s.Fields() {
		switch string(key) {
		case "message":
			stopped = l.readMessage(s, whole)
		case "type":
			l.kind = s.Bytes()
			stopped = !whole && !l.mayHoldSpend()
		case "data":
			l.readProgress(s)
		default:
			l.readField(s, key)
		}
		if stopped {
			return true
		}
	}
	return false
}

// readProgress reads the record that a progress line quotes, but none that is quoted in that one.
func (l *line) readProgress(s *jsonscan.Scanner) {
	for key := range s.Fields() {
		if string(key) == "message" && !l.relayed {
			l.relayed = true
			l.readRecord(s, true)
		}
	}
}

func (l *line) readField(s *jsonscan.Scanner, key []byte) {
	switch string(key) {
	case "subtype":
		l.subtype = s.Bytes()
	case "uuid":
		l.uuid = s.Bytes()
	case "timestamp":
		l.timestamp = s.Bytes()
	case "sessionId":
		l.session = s.Bytes()
	case "requestId":
		l.requestID = s.Bytes()
	case "cwd":
		l.cwd = s.Bytes()
	case "entrypoint":
		l.entrypoint = s.Bytes()
	case "credential":
		l.credential = s.Bytes()
	case "origin":
		l.origin = s.Raw()
	case "attachment":
		l.attachment = s.Raw()
	case "compactMetadata":
		l.compaction = s.Raw()
	case "quotaLimits":
		l.quota = s.Raw()
	case "modelUsage":
		l.modelUsage = s.Raw()
	case "hasUnknownModelCost":
		l.hasUnknownCost = s.Bool()
	case "costUSD":
		l.usd = transcript.Amount(s.Raw())
	case "isSidechain":
		l.sidechain = s.Bool()
	case "isMeta":
		l.meta = s.Bool()
	case "isCompactSummary":
		l.summary = s.Bool()
	case "isApiErrorMessage":
		l.isError = s.Bool()
	case "answeredWithoutRequest":
		l.local = s.Bool()
	}
}

// readMessage reports whether it stopped early.
func (l *line) readMessage(s *jsonscan.Scanner, whole bool) (stopped bool) {
	for key := range s.Fields() {
		switch string(key) {
		case "role":
			if !whole && string(s.Bytes()) == "user" {
				return true
			}
		case "id":
			l.id = s.Bytes()
		case "model":
			l.model = s.Bytes()
		case "stop_reason":
			l.unfinished = s.Peek() == 'n'
		case "content":
			l.readContent(s, whole)
		case "usage":
			l.hasUsage = s.Peek() == '{'
			for key := range s.Fields() {
				if string(key) == "iterations" {
					l.readIterations(s)
				} else {
					l.readUsage(s, key, &l.usage)
				}
			}
		}
	}
	return false
}

func (l *line) readUsage(s *jsonscan.Scanner, key []byte, u *guard.Usage) {
	switch string(key) {
	case "input_tokens":
		u.Input = s.Count()
	case "output_tokens":
		u.Output = s.Count()
	case "cache_creation_input_tokens":
		if written := s.Count(); written > 0 {
			u.CacheWrite = written
		}
	case "cache_read_input_tokens":
		u.CacheRead = s.Count()
	case "cache_creation":
		var short int64
		for key := range s.Fields() {
			l.hasCacheSplit = true
			switch string(key) {
			case "ephemeral_1h_input_tokens":
				u.CacheWriteHour = s.Count()
			case "ephemeral_5m_input_tokens":
				short = s.Count()
			}
		}
		if u.CacheWrite == 0 {
			u.CacheWrite = short + u.CacheWriteHour
		}
	case "server_tool_use":
		for key := range s.Fields() {
			if string(key) == "web_search_requests" {
				u.Searches = s.Count()
			}
		}
	case "speed":
		u.Fast = string(s.Bytes()) == "fast"
	}
}

// readIterations keeps those that are billed on top. The others only restate the response's own usage.
func (l *line) readIterations(s *jsonscan.Scanner) {
	for range s.Items() {
		var extra transcript.Spend
		kind := ""
		for key := range s.Fields() {
			switch string(key) {
			case "type":
				kind = s.Text()
			case "model":
				extra.Model = s.Text()
			default:
				l.readUsage(s, key, &extra.Usage)
			}
		}
		if kind == "advisor_message" || kind == "compaction" {
			l.extras = append(l.extras, extra)
		}
	}
}
