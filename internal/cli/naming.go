package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/names"
	"agent-guard/internal/sys/textfile"
)

// nameSessions gives the sessions their folders and titles, and their agents their tasks.
func nameSessions(e *engine.Engine, sessions []guard.SessionStatus) {
	wanted := make([]names.Session, len(sessions))
	for i, s := range sessions {
		wanted[i] = names.Session{Harness: s.Harness, ID: s.ID, Process: s.Process}
	}
	found := names.Find(wanted...)
	for i := range sessions {
		s := &sessions[i]
		name := found[wanted[i]]
		s.Name = name.String()
		s.Folder = name.Path
		s.Title = name.Title
		var agents []string
		for _, loop := range s.Loops[1:] {
			agents = append(agents, loop.Key)
		}
		tasks := name.Tasks(e.Fingerprint, agents...)
		for j := range s.Loops {
			s.Loops[j].Task = tasks[s.Loops[j].Key]
		}
	}
}

// findSession returns the id, or the start of one, that the argument of --session stands for, and the words for that
// session. A model may give only ids, since it must not learn what other sessions are about.
func findSession(e *engine.Engine, argument string) (id, called string, err error) {
	if isPerson := requirePerson(e) == nil; !isPerson {
		return argument, "", nil
	}
	open, err := e.OpenSessions()
	if err != nil {
		return "", "", err
	}
	var sessions []names.Session
	for _, s := range open {
		// An order for a session covers its forks.
		session := names.Session{Harness: s.Harness, ID: s.ID, Process: s.Process}
		if s.Original != "" {
			session.ID = s.Original
		}
		if !slices.ContainsFunc(sessions, func(other names.Session) bool { return other.ID == session.ID }) {
			sessions = append(sessions, session)
		}
	}
	found := names.Find(sessions...)
	fitting := bestFits(argument, sessions, found)
	switch len(fitting) {
	case 0:
		// It may be the id of a session that has ended.
		return argument, "", nil
	case 1:
		return fitting[0].ID, found[fitting[0]].Quoted(), nil
	}
	return "", "", listCandidates(argument, fitting, found)
}

// bestFits returns the sessions whose id is the argument. Failing that it tries a whole name, folder or title, and
// last the start of an id or a part of a name. Letter case does not count.
func bestFits(argument string, sessions []names.Session, found map[names.Session]names.Name) []names.Session {
	wanted := strings.ToLower(strings.Join(strings.Fields(argument), " "))
	path, _ := filepath.Abs(argument)
	isPath := argument == "." || strings.ContainsRune(argument, filepath.Separator)
	for _, fits := range []func(id string, name names.Name) bool{
		func(id string, name names.Name) bool { return id == argument || name.ID == argument },
		func(_ string, name names.Name) bool {
			isCalled := func(text string) bool { return strings.EqualFold(text, wanted) }
			return isCalled(name.String()) || isCalled(name.Folder) || isCalled(name.Title) || isPath && name.Path == path
		},
		func(id string, name names.Name) bool {
			isPart := !isPath && strings.Contains(strings.ToLower(name.String()), strings.TrimSuffix(wanted, "…"))
			return strings.HasPrefix(id, argument) || isPart
		},
	} {
		fitting := slices.DeleteFunc(slices.Clone(sessions), func(s names.Session) bool { return !fits(s.ID, found[s]) })
		if len(fitting) > 0 {
			return fitting
		}
	}
	return nil
}

// listCandidates prints the sessions that a name fits, and returns the command's failure.
func listCandidates(argument string, sessions []names.Session, found map[names.Session]names.Name) error {
	warn("%.40q fits %d sessions; give more of one's name, or its id:", argument, len(sessions))
	for _, s := range sessions {
		fmt.Fprintln(os.Stderr, textfile.Cut("  "+found[s].ID+"  "+found[s].String(), textWidth))
	}
	return errReported
}
