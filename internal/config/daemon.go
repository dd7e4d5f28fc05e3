package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent-guard/internal/guard"
)

// A daemon keeps the variables of whichever terminal started it, and hands them to the sessions of all the others.

// DaemonSource names the layer of a daemon's variables.
const DaemonSource = "the daemon's environment"

// neutral is the settings that a repository may not set, but that raise no limit.
var neutral = []string{"JOURNAL", "JOURNAL_DAYS", "QUEUE_SECONDS", "ASK_SECONDS", "PARK_SECONDS", "MACHINE_NAME"}

// ResolveInDaemon is Resolve for a process whose environment is a daemon's. A variable counts only if it loosens
// nothing, and the others are named in Problems.
func (f Files) ResolveInDaemon(environ []string) *Config {
	variables := Variables(DaemonSource, environ)
	if len(variables.Values) > 0 {
		variables.dropLoosening(Resolve(f.User), f.User.Source)
	}
	return Resolve(slices.Concat([]Layer{f.User, variables}, f.Repository)...)
}

func (l *Layer) dropLoosening(beneath *Config, userFile string) {
	for _, key := range slices.Sorted(maps.Keys(l.Values)) {
		i := Index(key)
		text := strings.TrimSpace(l.Values[key])
		if i < 0 || !Settings[i].valid(text) || Settings[i].daemonMay(beneath.Values[i], text) {
			continue
		}
		delete(l.Values, key)
		l.Problems = append(l.Problems, fmt.Sprintf("%s is ignored, as a daemon hands it to every session and it "+
			"loosens the guard; set %s in %s", key, strings.ToLower(Settings[i].Name), userFile))
	}
}

// daemonMay reports whether a daemon's variable may replace a value.
func (s *Setting) daemonMay(beneath Value, text string) bool {
	switch {
	case text == "" && beneath.Value == "", s.plain(text) == beneath.Value, slices.Contains(neutral, s.Name):
		return true
	case s.Name == "MODE":
		var c Config
		s.store(&c, text)
		return c.Mode == guard.On
	case s.Name == "STORE" || s.Name == "STORE_NAME":
		// Joining other machines only adds to the counts. Leaving them for another store takes away.
		return beneath.Source == FromDefault
	}
	return s.repository != never && !s.loosens(beneath.Value, text)
}
