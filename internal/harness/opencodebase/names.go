package opencodebase

import (
	"encoding/json"
	"io"
	"strings"

	"agent-guard/internal/harness"
)

const namesQuery = `SELECT json_object('id', id, 'directory', directory, 'title', title) FROM session`

// untitled begins the title that a session has until a model has given it one.
const untitled = "New session - "

// FindNames is a harness.NameFinder.
func (p *Program) FindNames(wanted func(session string) bool) (names []harness.Name) {
	for _, database := range p.databases() {
		_ = p.query(database, namesQuery, "", func(rows io.Reader) error {
			names = append(names, readNames(rows, wanted)...)
			return nil
		})
	}
	return names
}

// readNames reads the rows of namesQuery. An agent is a session too, whose title is its task.
func readNames(rows io.Reader, wanted func(session string) bool) (names []harness.Name) {
	titles := map[string]string{}
	tasks := func(wanted func(string) bool) map[string]string {
		tasks := map[string]string{}
		for id, title := range titles {
			if wanted(id) {
				tasks[id], _, _ = strings.Cut(title, " (@")
			}
		}
		return tasks
	}
	decoder := json.NewDecoder(rows)
	for {
		var session struct{ ID, Directory, Title string }
		if decoder.Decode(&session) != nil {
			return names
		}
		if !strings.HasPrefix(session.Title, untitled) {
			titles[session.ID] = session.Title
		}
		if wanted(session.ID) {
			name := harness.Name{ID: session.ID, Folder: session.Directory, Title: titles[session.ID], Tasks: tasks}
			names = append(names, name)
		}
	}
}
