package history

import "cmp"

// Project returns the folder of the project in which a session worked, or "". Its agents count with it.
func (h *History) Project(session string) string {
	if h.projects == nil {
		h.projects = map[string]string{}
		for _, log := range h.logs {
			h.projects[log.Session] = cmp.Or(h.projects[log.Session], log.Project)
		}
	}
	return h.projects[session]
}
