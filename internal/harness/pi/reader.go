package pi

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const hourSeconds = 3600

// sessionDirs leaves out a relative folder, which is another in each project.
func sessionDirs() []string {
	dirs := []string{filepath.Join(configDir(), "sessions")}
	for _, dir := range []string{os.Getenv(sessionsVariable), setting("sessionDir").Str} {
		if dir = expandHome(dir); filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func listTranscripts() ([]transcript.File, []string, []error) {
	search := transcript.Search{Harness: name, Roots: sessionDirs(), Suffixes: []string{".jsonl"}, NameLoop: nameLoop}
	files, problems := search.Find()
	return files, search.Roots, problems
}

// nameLoop goes by the file's name. Its header has the last word.
func nameLoop(f *transcript.File, _ []string) { f.Session = idInName(filepath.Base(f.Path)) }

// idInName reads a name of the form TIME_ID.jsonl.
func idInName(file string) string {
	stem := strings.TrimSuffix(file, filepath.Ext(file))
	_, id, _ := strings.Cut(stem, "_")
	return cmp.Or(id, stem)
}

func readTranscript(feed *transcript.Feed) error { return feed.ReadFile((&reader{Feed: feed}).read) }

// reader turns the lines of a session's file into entries. The file holds each of the session's branches once, in the
// order in which they were written. A fork's file begins with copies of its original's lines.
type reader struct {
	*transcript.Feed
	// model is that of the last response. A summary does not name its own.
	model string
	// inTurn means that the last response made calls.
	inTurn bool
}

func (r *reader) read(text []byte) transcript.Fault {
	l, fault := parseLine(text)
	if fault != 0 {
		return fault
	}
	if string(l.kind) == "session" {
		r.Session = cmp.Or(jsonscan.Unescape(l.id), r.Session)
		r.Project = l.cwd
		r.HoldsCopies = l.isFork
		return 0
	}
	r.readSpend(&l)
	if r.Purpose == transcript.ForReplay {
		r.readConversation(&l)
	}
	return 0
}

// entry has the time in its Line, as ids are short and unique only within a session.
func (r *reader) entry(kind transcript.Kind, l *line) transcript.Entry {
	at := cmp.Or(transcript.Time(l.timestamp), r.Modified.UnixMilli())
	return transcript.Entry{Kind: kind, At: at, Line: transcript.Key(l.id, l.timestamp)}
}

// readSpend reads a response, or else a summary, a refresh of the cache, or a request of a tool or an extension.
func (r *reader) readSpend(l *line) {
	usage := l.usage
	if usage == (guard.Usage{}) && l.usd == 0 {
		return
	}
	entry := r.entry(transcript.Spent, l)
	model := cmp.Or(jsonscan.Unescape(l.model), r.model)
	entry.Spend = transcript.Spend{Key: entry.Line, Usage: usage, Model: model, StatedUSD: l.usd, Ungated: true}
	if string(l.role) == "assistant" {
		r.model = model
		entry.Spend.Ungated = false
		// When pi upgrades old files, it gives each copy of a line an id of its own.
		key := transcript.Key([]byte(name), l.responseID, l.timestamp)
		entry.Spend.Key = transcript.Mix(key, l.sentAt, usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite)
		entry.Timing.SentAt = min(l.sentAt, entry.At)
		if usage.CacheWriteHour > 0 {
			entry.Timing.CacheSeconds = hourSeconds
		}
	}
	r.Emit(entry)
}

func (r *reader) readConversation(l *line) {
	switch string(l.role) {
	case "user":
		entry := r.entry(transcript.Prompted, l)
		entry.Text = l.text(false)
		entry.MidTurn = r.inTurn
		r.Emit(entry)
	case "assistant":
		r.readCalls(l)
	case "toolResult":
		entry := r.entry(transcript.Returned, l)
		entry.Call.ID = jsonscan.Unescape(l.callID)
		entry.Text = l.text(true)
		entry.Failed = l.failed
		r.Emit(entry)
	}
	if string(l.kind) == "compaction" {
		// The file does not say who asked for it, but a person's request ends the turn first.
		entry := r.entry(transcript.Compacted, l)
		entry.Automatic = r.inTurn
		r.Emit(entry)
	}
}

// readCalls gives a response's calls, or the end of the turn if none of them was run.
func (r *reader) readCalls(l *line) {
	calls := l.calls()
	brokeOff := string(l.stopReason) == "error" || string(l.stopReason) == "aborted"
	r.inTurn = len(calls) > 0 && !brokeOff
	if !r.inTurn {
		r.Emit(r.entry(transcript.TurnEnded, l))
		return
	}
	for _, call := range calls {
		entry := r.entry(transcript.Called, l)
		entry.Call = call
		r.Emit(entry)
	}
}
