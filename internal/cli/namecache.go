package cli

import (
	"slices"
	"time"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// nameCache has the names for a live view. It looks them up in the background, since the bridge that gives a pane its
// frames also answers the session's gates.
type nameCache struct {
	sessions []guard.SessionStatus
	// began is when the latest look-up did, and pending brings its result.
	began   time.Time
	pending chan []guard.SessionStatus
}

// fill gives the sessions the names that are known. It looks again once a loop is new, and else every few seconds.
func (c *nameCache) fill(e *engine.Engine, sessions []guard.SessionStatus) {
	const life, firstWait = 5 * time.Second, 50 * time.Millisecond
	if c.began.IsZero() {
		c.lookUp(e, sessions)
		c.await(firstWait)
	} else if len(c.pending) > 0 {
		c.await(firstWait)
	}
	isStale := e.Now().Sub(c.began).Abs() > life
	for i := range sessions {
		isStale = !c.recall(&sessions[i]) || isStale
	}
	if isStale && c.pending == nil {
		c.lookUp(e, sessions)
	}
}

func (c *nameCache) lookUp(e *engine.Engine, sessions []guard.SessionStatus) {
	copies := slices.Clone(sessions)
	for i := range copies {
		copies[i].Loops = slices.Clone(copies[i].Loops)
	}
	pending := make(chan []guard.SessionStatus, 1)
	c.began = e.Now()
	c.pending = pending
	go func() {
		nameSessions(e, copies)
		pending <- copies
	}()
}

func (c *nameCache) await(longest time.Duration) {
	select {
	case c.sessions = <-c.pending:
		c.pending = nil
	case <-time.After(longest):
	}
}

// recall gives a session its names, and reports whether all its loops have been looked up.
func (c *nameCache) recall(s *guard.SessionStatus) (isWhole bool) {
	i := slices.IndexFunc(c.sessions, func(known guard.SessionStatus) bool { return known.ID == s.ID })
	if i < 0 {
		return false
	}
	known := c.sessions[i]
	s.Name = known.Name
	s.Folder = known.Folder
	s.Title = known.Title
	tasks := map[string]string{}
	for _, loop := range known.Loops {
		tasks[loop.Key] = loop.Task
	}
	isWhole = true
	for i, loop := range s.Loops {
		task, isKnown := tasks[loop.Key]
		s.Loops[i].Task = task
		isWhole = isWhole && isKnown
	}
	return isWhole
}
