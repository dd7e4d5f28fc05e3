package config

import (
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

// Setting is one row of the table of Settings.
type Setting struct {
	// Name is the variable without its prefix. In lower case it is the key in a file.
	Name string
	// Default is written as a person would give it.
	Default string
	// Meaning is the setting's line in the reference, in Markdown.
	Meaning string

	// field returns a pointer to what the setting sets. Its type says how a value is read.
	field func(*Config) any
	// otherDefault is what a rule puts in the default's place, and when.
	otherDefault string
	// least and most bound a number.
	least, most float64
	// repository is how a repository's file may change the setting. Left out, it may not.
	repository direction
	// zeroIsOff marks one that 0 turns off, and that a repository may not change.
	zeroIsOff bool
}

// direction is the way in which a repository may move a setting.
type direction int

const (
	never direction = iota
	lower
	// lowerOrOn is lower, for the settings that 0 turns off.
	lowerOrOn
	higher
)

// Prefix begins the name of every variable.
const Prefix = "AGENT_GUARD"

// ParentVariable carries the mark of a guarded process to its children.
const ParentVariable = Prefix + "_PARENT"

// RunVariable names the file that holds the settings and write scope of a job's run.
const RunVariable = Prefix + "_RUN"

// Variable is the setting's name in the environment.
func (s *Setting) Variable() string {
	if s.Name == "MODE" {
		return Prefix
	}
	return Prefix + "_" + s.Name
}

// Accepts describes the values that the setting takes.
func (s *Setting) Accepts() string {
	span := words.Number(s.least) + " to " + words.Number(s.most)
	switch s.field(&Config{}).(type) {
	case *guard.Mode:
		return "on, off or observe"
	case *guard.Priority:
		return "high, normal or low"
	case *bool:
		return "on or off"
	case *[]string:
		return "a list of names"
	case *Address:
		return "a redis:// or rediss:// address"
	case *Command:
		return "a shell command"
	case *string:
		return "a name"
	case *int64:
		return "a whole number from " + span
	case *time.Duration:
		return "seconds from " + span
	}
	return "a number from " + span
}

// ZeroIsOff reports whether 0 turns the setting's rule off.
func (s *Setting) ZeroIsOff() bool { return s.repository == lowerOrOn || s.zeroIsOff }

// RepositoryMay says how a repository's file may change the setting.
func (s *Setting) RepositoryMay() string {
	switch s.repository {
	case lower, lowerOrOn:
		return "lower"
	case higher:
		return "raise"
	}
	return "no"
}
