package claudecode

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const (
	// helperAgent is the name under which the client records its own requests, such as compactions.
	helperAgent = "model-calls"
	// Lines with a shorter id than this, and further apart than blockGap, are different responses.
	shortestUniqueID = 20
	blockGap         = 2 * time.Minute
)

func listTranscripts() ([]transcript.File, []string, []error) {
	var roots []string
	var missing []error
	for dir := range strings.SplitSeq(os.Getenv("CLAUDE_CONFIG_DIR"), ",") {
		if dir = strings.TrimSpace(dir); dir != "" {
			roots = append(roots, filepath.Join(dir, "projects"))
			if _, err := os.Stat(dir); err != nil {
				missing = append(missing, err)
			}
		}
	}
	if user, _ := os.UserHomeDir(); roots == nil {
		applications, _ := os.UserConfigDir()
		roots = []string{
			filepath.Join(user, ".claude", "projects"),
			filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")), "claude", "projects"),
			filepath.Join(applications, "Claude", "local-agent-mode-sessions"),
		}
	}
	files, problems := transcript.Find(name, roots, []string{".jsonl"}, func(f *transcript.File, below []string) {
		name := below[len(below)-1]
		f.Session = strings.TrimSuffix(name, filepath.Ext(name))
		if i := slices.Index(below, "subagents"); i > 0 {
			f.Session, f.Agent = below[i-1], strings.TrimPrefix(f.Session, "agent-")
		}
	})
	return files, roots, append(missing, problems...)
}

// reader turns the lines of one transcript into a log.
type reader struct {
	*transcript.Log
	line line
	// last is the time of the line before this one, and model the name that it gave.
	last  int64
	model string
	// responding is the response whose lines are being read, if its step is still to come.
	responding *transcript.Step
	answered   bool
	// twin is the last response whose ids cannot be trusted, with the times of its first and latest lines.
	twin                uint64
	twinBegan, twinSeen int64
}

func readTranscript(log *transcript.Log) error {
	r := &reader{Log: log}
	err := log.ReadFile(r.read)
	r.respond()
	log.Helper = log.Agent == helperAgent
	if log.Agent != "" && log.Prepare != nil {
		meta, _ := os.ReadFile(strings.TrimSuffix(log.Path, filepath.Ext(log.Path)) + ".meta.json")
		log.Parent, log.Call = jsonscan.Field(meta, "parentAgentId").Text(), jsonscan.Field(meta, "toolUseId").Text()
	}
	return err
}

// lineStart begins every message's line. After a crash, one can follow a torn line with no line end between.
var lineStart = []byte(`{"parentUuid":`)

func (r *reader) read(text []byte) transcript.Fault {
	fault := r.line.parse(text, r.Prepare != nil)
	if fault == 0 {
		r.take(&r.line)
	} else if at := bytes.LastIndex(text, lineStart); at > 0 && r.line.parse(text[at:], r.Prepare != nil) == 0 {
		r.take(&r.line)
		return transcript.Torn
	}
	return fault
}

func (r *reader) take(l *line) {
	if r.Project == "" && len(l.cwd) > 0 {
		r.Project = jsonscan.Unescape(l.cwd)
	}
	// Older clients kept an agent's file beside its session's.
	if r.Agent == "" && strings.HasPrefix(r.Session, "agent-") && len(l.session) > 0 {
		r.Session, r.Agent = string(l.session), strings.TrimPrefix(r.Session, "agent-")
	}
	r.Borrows = r.Borrows || len(l.session) > 0 && string(l.session) != r.Session
	if len(l.entrypoint) > 0 {
		r.Unattended = bytes.HasPrefix(l.entrypoint, []byte("sdk"))
	}
	if len(l.credential) > 0 {
		r.Billing = map[bool]guard.Billing{true: guard.OnPlan, false: guard.Metered}[string(l.credential) == "login"]
	}
	if r.Prepare == nil && !l.hasUsage && !l.isError {
		return
	}
	at := cmp.Or(transcript.Time(l.timestamp), r.last, r.Modified.UnixMilli())
	switch {
	case l.isError:
		r.lockOut(l, at)
	case l.hasUsage && !l.local && string(l.model) != "<synthetic>":
		r.response(l, at)
	case r.Prepare == nil || !r.otherStep(l, at):
		return
	}
	r.last = at
}

func (r *reader) response(l *line, at int64) {
	if string(l.model) != r.model {
		r.model = jsonscan.Unescape(l.model)
	}
	id := l.id
	if len(id) == 0 {
		id = l.uuid
	}
	// The lines of one response agree on what it read. Gateways omit the request's id, or use one message id for all.
	twin := transcript.Mix(transcript.Key(id), l.usage.Input, l.usage.CacheWrite, l.usage.CacheRead)
	if len(id) == 0 {
		twin = transcript.Mix(twin, at)
	}
	request := transcript.Request{Key: twin, Twin: twin, At: at, Usage: l.usage, Model: r.model, Aside: l.sidechain, Unfinished: l.unfinished}
	if len(l.requestID) > 0 {
		request.Key = transcript.Key(id, l.requestID)
	} else if len(id) < shortestUniqueID {
		if twin != r.twin || at-r.twinSeen > blockGap.Milliseconds() {
			r.twin, r.twinBegan = twin, at
		}
		request.Key, r.twinSeen = transcript.Mix(twin, r.twinBegan), at
	}
	place, isNew := r.Add(request)
	for i, extra := range l.extras {
		extra.Key, extra.Twin = transcript.Mix(request.Key, int64(i+1)), transcript.Mix(twin, int64(i+1))
		extra.At, extra.Model, extra.Extra, extra.Aside = at, cmp.Or(extra.Model, r.model), true, l.sidechain
		r.Add(extra)
	}
	if r.Prepare != nil && !l.wrapped {
		r.responseSteps(l, at, place, isNew)
	}
}

// firstText returns a content's text, or that of its first block that has any.
func firstText(content []byte) string {
	s := jsonscan.New(content)
	if s.Peek() == '"' {
		return s.Text()
	}
	for range s.Items() {
		if text := jsonscan.Field(s.Raw(), "text").Text(); text != "" {
			return text
		}
	}
	return ""
}
