package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

// sessionsQuery lists each session with the root that it descends from.
const sessionsQuery = `
WITH RECURSIVE tree(id, root) AS (
	SELECT id, id FROM session WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)
	UNION SELECT s.id, root FROM session s JOIN tree ON s.parent_id = tree.id)
SELECT json_object('id', id, 'root', root,
	'updated', max(time_updated, coalesce((SELECT max(time_updated) FROM message WHERE session_id = s.id), 0)))
FROM tree JOIN session s USING (id)`

// sessionQuery gives a row for the session, then one for each part with what is needed of its message. `opencode run` is
// told by its denying the tool that asks questions. The columns are joined as text, so that a damaged one spoils one row.
const sessionQuery = `
SELECT line FROM (
	SELECT json_object('session', json_object('directory', directory, 'parent', parent_id,
		'headless', json(iif(permission LIKE '%"question"%', 'true', 'false')))) AS line, 0 AS at, '' AS message, '' AS part
	FROM session WHERE id = ?1
	UNION ALL
	SELECT '{"at":' || p.time_created || ',"id":' || json_quote(m.id) || ',"message":' ||
		iif(json_valid(m.data), json_remove(m.data, '$.summary.diffs', '$.system'), '') || ',"part":' || p.data || '}', m.time_created, m.id, p.id
	FROM message m JOIN part p ON p.message_id = m.id WHERE m.session_id = ?1
) ORDER BY at, message, part`

// Each session in a database counts as a file.
func listTranscripts() (files []transcript.File, roots []string, problems []error) {
	for _, path := range databases() {
		err := query(path, sessionsQuery, "", func(rows io.Reader) error {
			for decoder := json.NewDecoder(rows); ; {
				var s struct {
					ID, Root string
					Updated  int64
				}
				if err := decoder.Decode(&s); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				file := transcript.File{Harness: name, Path: path, Session: s.Root, Modified: time.UnixMilli(s.Updated)}
				if s.ID != s.Root {
					file.Agent = s.ID
				}
				files = append(files, file)
			}
		})
		if err != nil {
			problems = append(problems, err)
		}
	}
	return files, []string{dataDir()}, problems
}

// row is a line of sessionQuery.
type row struct {
	Session *struct {
		Directory, Parent string
		Headless          bool
	}
	At      int64
	ID      string
	Message struct {
		Role, ModelID, Agent string
		Time                 struct{ Created, Completed int64 }
	}
	Part struct {
		Type, Text, Tool, CallID string
		Synthetic, Ignored, Auto bool
		Tokens                   *struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 json.RawMessage
			Metadata              struct{ Exit json.RawMessage }
			Attachments           []struct{ URL string }
			Time                  struct{ Start, End int64 }
		}
	}
}

// reader turns the rows of one session into a log.
type reader struct {
	*transcript.Log
	// message is the one whose parts are being read, and calls those of its calls whose response is still to come.
	message string
	calls   []*row
	// prompted means that the message has had its prompt step, and automatic that nobody asked for the last compaction.
	prompted, automatic bool
}

func readTranscript(log *transcript.Log) error {
	r := &reader{Log: log}
	return query(log.Path, sessionQuery, cmp.Or(log.Agent, log.Session), func(rows io.Reader) error { return log.ReadLines(rows, r.read) })
}

func (r *reader) read(line []byte) transcript.Fault {
	w := new(row)
	if err := json.Unmarshal(line, w); err != nil && !json.Valid(line) {
		return transcript.Torn
	} else if err != nil || w.Session == nil && w.Part.Type == "" {
		return transcript.Foreign
	}
	if w.ID != r.message {
		r.message, r.calls, r.prompted = w.ID, nil, false
	}
	switch {
	case w.Session != nil:
		r.Project, r.Unattended = w.Session.Directory, w.Session.Headless
		if w.Session.Parent != r.Session && r.Agent != "" {
			r.Parent = w.Session.Parent
		}
	case w.Part.Type == "step-finish" && w.Part.Tokens != nil:
		r.response(w)
	case r.Prepare != nil:
		r.otherPart(w)
	}
	return 0
}

func (r *reader) response(w *row) {
	t := w.Part.Tokens
	usage := guard.Usage{Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write}
	// A fork copies messages under new ids, with their times.
	key := transcript.Mix(transcript.Key([]byte(name), []byte(w.Message.ModelID)), w.Message.Time.Created, w.Message.Time.Completed,
		usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite)
	place, isNew := r.Add(transcript.Request{Key: key, Twin: key, At: cmp.Or(w.Message.Time.Created, w.At), Usage: usage, Model: w.Message.ModelID})
	if isNew && r.Prepare != nil {
		r.responseSteps(w, place)
	}
}
