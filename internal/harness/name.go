package harness

// Name is what a harness's own files call a session. Any part may be missing. It is read in order to be shown, and
// is never stored.
type Name struct {
	// ID is the session's whole id.
	ID string
	// Folder is the path of the folder in which it works.
	Folder string
	// Title is what the person or the harness has called it, or else its first prompt.
	Title string
	// Tasks, if set, returns the task of each wanted agent, by the id that the agent's events give as their loop.
	Tasks func(wanted func(agent string) bool) map[string]string
}

// NameFinder names the sessions, live or ended, whose ids are wanted. It leaves out what it cannot read.
// It may ask about a whole id or about a guard.ShortID.
type NameFinder func(wanted func(session string) bool) []Name
