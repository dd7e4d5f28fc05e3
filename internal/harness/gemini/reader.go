package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness/transcript"
)

const transcriptSuffix = ".jsonl"

func listTranscripts() ([]transcript.File, []string, []error) {
	search := transcript.Search{
		Harness:  name,
		Roots:    transcriptRoots(),
		Suffixes: []string{transcriptSuffix, oldChatSuffix},
		NameLoop: nameLoop,
	}
	files, problems := search.Find()
	files = slices.DeleteFunc(files, func(f transcript.File) bool { return f.Session == "" })
	return files, search.Roots, problems
}

// nameLoop knows a session as PROJECT/chats/NAME.jsonl, and an agent as PROJECT/chats/SESSION/ID.jsonl.
func nameLoop(f *transcript.File, below []string) {
	if len(below) < 3 || below[1] != "chats" {
		return
	}
	stem := strings.TrimSuffix(below[len(below)-1], filepath.Ext(f.Path))
	if len(below) == 3 {
		f.Session = stem
		return
	}
	f.Session = below[2]
	f.Agent = stem
}

func readTranscript(feed *transcript.Feed) error {
	chats := filepath.Dir(feed.Path)
	if feed.Agent != "" {
		chats = filepath.Dir(chats)
	}
	root, _ := os.ReadFile(filepath.Join(filepath.Dir(chats), ".project_root"))
	feed.Project = strings.TrimSpace(string(root))
	r := &reader{Feed: feed, told: map[uint64]bool{}, project: filepath.Dir(chats)}
	if strings.EqualFold(filepath.Ext(feed.Path), oldChatSuffix) {
		return feed.ReadDocument(r.readOldChat)
	}
	return feed.ReadFile(r.read)
}

// reader turns the lines of one transcript into entries. The client writes a message again whenever it changes, with
// its first id and time.
type reader struct {
	*transcript.Feed
	state readerState
	// told holds the prompts, calls and results that have been given. Only a replay needs it.
	told map[uint64]bool
	// project is the folder that holds the log of typed prompts, and startedAt when the session began. A replay judges
	// by those, at the first prompt, whether anybody was there.
	project   string
	startedAt int64
	prompted  bool
}

// readerState is what a reader needs in order to go on in another process.
type readerState struct {
	// SentAt is the time of the last message to the model, and RespondedAt that of the newest response.
	SentAt      int64 `json:"sent_at,omitempty"`
	RespondedAt int64 `json:"responded_at,omitempty"`
}

func (r *reader) read(text []byte) transcript.Fault {
	l, fault := parseLine(text)
	if len(l.session) > 0 && r.Agent == "" {
		r.Session = string(l.session)
		r.startedAt = transcript.Time(l.started)
	}
	switch string(l.kind) {
	case "user":
		r.readMessage(l)
	case "gemini":
		r.readResponse(l)
	}
	return fault
}

func (r *reader) timeOf(l line) int64 {
	return cmp.Or(transcript.Time(l.timestamp), r.state.SentAt, r.Modified.UnixMilli())
}

// readMessage reads a prompt, or the results that go back to the model. The hooks get each as Prompted, since a request
// follows. A replay gets only the prompts of the main loop.
func (r *reader) readMessage(l line) {
	r.state.SentAt = r.timeOf(l)
	switch {
	case r.Purpose == transcript.ForHooks:
		r.Emit(transcript.Entry{Kind: transcript.Prompted, At: r.state.SentAt, Text: l.text()})
	case r.Purpose == transcript.ForReplay && r.Agent == "":
		entry, isNew := r.entryOnce(transcript.Prompted, l, "")
		entry.Text = l.text()
		if isNew && entry.Text != "" && !strings.HasPrefix(entry.Text, "<session_context>") {
			if !r.prompted {
				r.prompted = true
				r.Unattended = !wasTyped(r.project, r.Session, r.startedAt, entry.At)
			}
			r.Emit(entry)
		}
	}
}

func (r *reader) readResponse(l line) {
	at := r.timeOf(l)
	isNewest := at >= r.state.RespondedAt
	r.state.RespondedAt = max(at, r.state.RespondedAt)
	if r.Purpose == transcript.ForHooks && isNewest {
		r.Emit(transcript.Entry{Kind: transcript.Responding, At: at})
	}
	if usage := l.usage(); usage.Tokens() > 0 {
		r.Emit(transcript.Entry{
			Kind:   transcript.Spent,
			At:     at,
			Spend:  transcript.Spend{Key: transcript.Key(l.id), Usage: usage, Model: string(l.model)},
			Timing: transcript.Timing{SentAt: min(at, r.state.SentAt)},
		})
	}
	if r.Purpose == transcript.ForHooks && isNewest {
		r.readSchedule(l)
	} else if r.Purpose == transcript.ForReplay {
		r.readCalls(l)
	}
}

// readSchedule gives a response's calls for as long as none of them has begun.
func (r *reader) readSchedule(l line) {
	entry := transcript.Entry{Kind: transcript.Scheduled, At: r.timeOf(l)}
	for _, c := range l.toolCalls() {
		if c.status != "scheduled" {
			return
		}
		entry.Calls = append(entry.Calls, c.Call)
	}
	if len(entry.Calls) > 0 {
		r.Emit(entry)
	}
}

func (r *reader) readCalls(l line) {
	for _, c := range l.toolCalls() {
		if c.Tool == answerTool {
			continue
		}
		if entry, isNew := r.entryOnce(transcript.Called, l, c.ID); isNew {
			entry.Call = c.Call
			r.Emit(entry)
		}
		if c.status != "scheduled" {
			r.readResult(l, c)
		}
	}
}

func (r *reader) readResult(l line, c recordedCall) {
	entry, isNew := r.entryOnce(transcript.Returned, l, c.ID)
	if !isNew {
		return
	}
	entry.At = max(entry.At, c.at)
	entry.Call.ID = c.ID
	entry.Text = c.resultText()
	entry.Failed = c.status != "success" || exitedBadly(c.Tool, entry.Text)
	r.Emit(entry)
}

// entryOnce returns an entry of the line, and whether this is the first time that it has been asked for.
func (r *reader) entryOnce(kind transcript.Kind, l line, call string) (entry transcript.Entry, isNew bool) {
	key := transcript.Mix(transcript.Key(l.id, []byte(call)), int64(kind))
	isNew = !r.told[key]
	r.told[key] = true
	return transcript.Entry{Kind: kind, At: r.timeOf(l), Line: key}, isNew
}
