package opencodebase

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"time"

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

// sessionQuery gives a row for the session, then one for each part with what is needed of its message. A session is
// one of `opencode run` if it denies the tool that asks questions. The columns are joined as text, so that a damaged
// one spoils only its row.
const sessionQuery = `
SELECT line FROM (
	SELECT json_object('session', json_object('directory', directory, 'parent', parent_id,
		'headless', json(iif(permission LIKE '%"question"%', 'true', 'false')))) AS line,
		0 AS at, '' AS message, '' AS part
	FROM session WHERE id = ?1
	UNION ALL
	SELECT '{"at":' || p.time_created || ',"id":' || json_quote(m.id) || ',"message":' ||
		iif(json_valid(m.data), json_remove(m.data, '$.summary.diffs', '$.system'), '') ||
		',"part":' || p.data || '}', m.time_created, m.id, p.id
	FROM message m JOIN part p ON p.message_id = m.id WHERE m.session_id = ?1
) ORDER BY at, message, part`

// Transcripts counts each session in a database as a file.
func (p *Program) Transcripts() (files []transcript.File, roots []string, problems []error) {
	for _, database := range p.databases() {
		err := p.query(database, sessionsQuery, "", func(rows io.Reader) error {
			sessions, err := p.readSessions(database, rows)
			files = append(files, sessions...)
			return err
		})
		if err != nil {
			problems = append(problems, err)
		}
	}
	return files, []string{p.dataDir()}, problems
}

// readSessions reads the rows of sessionsQuery.
func (p *Program) readSessions(database string, rows io.Reader) (files []transcript.File, err error) {
	decoder := json.NewDecoder(rows)
	for {
		var session struct {
			ID, Root string
			Updated  int64
		}
		err := decoder.Decode(&session)
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return files, err
		}
		file := transcript.File{Harness: p.Name, Path: database, Session: session.Root}
		file.Modified = time.UnixMilli(session.Updated)
		if session.ID != session.Root {
			file.Agent = session.ID
		}
		files = append(files, file)
	}
}

// ReadTranscript reads one session.
func (p *Program) ReadTranscript(feed *transcript.Feed) error {
	r := &reader{Feed: feed}
	return p.query(feed.Path, sessionQuery, cmp.Or(feed.Agent, feed.Session), func(rows io.Reader) error {
		return feed.ReadLines(rows, r.read)
	})
}
