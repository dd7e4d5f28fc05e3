// Package names finds what a person calls a session or an agent. The state and the journal hold only ids, so a name
// is read from the harness's own files when it is shown. It must never be stored, or be given to another session's
// model.
package names

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
)

const (
	// The most columns that the parts of a name take.
	folderWidth = 24
	titleWidth  = 60
	// patience is how long all harnesses' files may take together, and then half as long again for agents' tasks.
	// What is not known by then goes by its folder, id or number. A shim takes a bridge for hung after 5 seconds.
	patience = time.Second
)

// Session is one whose name is wanted.
type Session struct {
	// Harness may be empty if it is not known.
	Harness string
	// ID is whole, or as short as the journal has it.
	ID string
	// Process, if it still runs, gives the folder that the harness's files do not.
	Process guard.Process
}

// InRecord returns the session of a row of the journal.
func InRecord(r guard.Record) Session { return Session{Harness: r.Harness, ID: r.Session} }

// Name is a session's. Its texts are single lines, safe for a terminal. Any but ID may be empty.
type Name struct {
	// ID is the short one.
	ID string
	// Path is the whole of which Folder is the last part.
	Path, Folder string
	Title        string

	tasks func(wanted func(agent string) bool) map[string]string
	// deadline is when Tasks gives up.
	deadline time.Time
}

// String is "FOLDER: TITLE", or as much of that as is known, or else the short id.
func (n Name) String() string {
	if n.Folder != "" && n.Title != "" {
		return n.Folder + ": " + n.Title
	}
	return cmp.Or(n.Folder, n.Title, n.ID)
}

// Quoted is the name inside a sentence, or "" if there is none but the id.
func (n Name) Quoted() string {
	if n.Folder == "" && n.Title == "" {
		return ""
	}
	return `"` + n.String() + `"`
}

// Tasks returns the tasks of the session's agents that have these keys, as far as they are known. An agent's key is
// the fingerprint of its id. Ask at once after Find, with a function that is safe for concurrent use.
func (n Name) Tasks(fingerprint func(id string) string, keys ...string) map[string]string {
	if n.tasks == nil || len(keys) == 0 {
		return nil
	}
	wanted := func(agent string) bool { return slices.Contains(keys, fingerprint(agent)) }
	read := begin(n.deadline, func() map[string]string { return n.tasks(wanted) })
	tasks := map[string]string{}
	for agent, task := range read() {
		tasks[fingerprint(agent)] = oneLine(task, titleWidth)
	}
	return tasks
}

// Of names one session.
func Of(session Session) Name { return Find(session)[session] }

// Find names each of the sessions. It searches a harness's files once, so ask for all together.
func Find(sessions ...Session) map[Session]Name { return findWithin(patience, sessions) }

func findWithin(limit time.Duration, sessions []Session) map[Session]Name {
	deadline := time.Now().Add(limit)
	var searches []func() map[Session][]harness.Name
	for _, h := range all.Harnesses() {
		if wanted := wantedOf(h, sessions); h.FindNames != nil && len(wanted) > 0 {
			searches = append(searches, begin(deadline, func() map[Session][]harness.Name { return search(h, wanted) }))
		}
	}
	found := map[Session][]harness.Name{}
	for _, result := range searches {
		for session, names := range result() {
			found[session] = append(found[session], names...)
		}
	}
	names := map[Session]Name{}
	for _, session := range sessions {
		name := newName(session, only(found[session]))
		name.deadline = deadline.Add(limit / 2)
		names[session] = name
	}
	return names
}

// byID has sessions under the ids of their conversations.
type byID map[string]map[Session]bool

func wantedOf(h *harness.Harness, sessions []Session) byID {
	wanted := byID{}
	for _, s := range sessions {
		if s.ID == "" || s.Harness != "" && s.Harness != h.Name {
			continue
		}
		// A fork's id is its conversation's, with a suffix.
		id, _, _ := strings.Cut(s.ID, "#")
		if wanted[id] == nil {
			wanted[id] = map[Session]bool{}
		}
		wanted[id][s] = true
	}
	return wanted
}

// matching returns the sessions that have this id, whole or short.
func (wanted byID) matching(id string) (sessions []Session) {
	for _, form := range []string{id, guard.ShortID(id)} {
		for session := range wanted[form] {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// search returns, for each wanted session, the names of all that its id fits.
func search(h *harness.Harness, wanted byID) map[Session][]harness.Name {
	short := map[string]bool{}
	for id := range wanted {
		short[guard.ShortID(id)] = true
		short[id] = true
	}
	found := map[Session][]harness.Name{}
	for _, name := range h.FindNames(func(id string) bool { return short[guard.ShortID(id)] }) {
		for _, session := range wanted.matching(name.ID) {
			found[session] = append(found[session], name)
		}
	}
	return found
}

// only returns the name of the one session that was found. A short id that fits several must not name the wrong one.
func only(found []harness.Name) (one harness.Name) {
	for _, name := range found {
		if name.ID != found[0].ID {
			return harness.Name{}
		}
		if one.Title == "" {
			one = name
		}
	}
	return one
}

func newName(session Session, found harness.Name) Name {
	name := Name{ID: textfile.Plain(guard.ShortID(session.ID)), tasks: found.Tasks}
	name.Title = oneLine(found.Title, titleWidth)
	path := found.Folder
	if path == "" {
		path = processFolder(session)
	}
	if path != "" {
		name.Path = textfile.Plain(path)
		name.Folder = oneLine(filepath.Base(path), folderWidth)
	}
	return name
}

// processFolder is empty for a daemon, whose folder is not its sessions'.
func processFolder(s Session) string {
	if h := all.Named(s.Harness); h != nil && h.IsDaemon != nil && h.IsDaemon(proc.Args(s.Process.PID)) {
		return ""
	}
	return proc.Folder(s.Process)
}

// oneLine makes a person's text fit a line of a terminal.
func oneLine(text string, columns int) string {
	start := fmt.Sprintf("%.*s", 4*columns, strings.TrimSpace(text))
	// Joiners are usual in emoji and in some scripts, and Plain would spell them out.
	start = strings.NewReplacer("\u200c", "", "\u200d", "").Replace(start)
	return textfile.Cut(textfile.Plain(strings.Join(strings.Fields(start), " ")), columns)
}
