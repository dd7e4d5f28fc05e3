package config

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a line for the system's shell. Only the user's own file may give one, and it is never shown, since it
// may hold a token.
type Command string

// CommandLine is the line that runs a program with these arguments.
func CommandLine(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		// Only a control character cannot be quoted.
		quoted[i], _ = syntax.Quote(arg, syntax.LangPOSIX)
	}
	return strings.Join(quoted, " ")
}

func (s *Setting) isCommand() bool {
	_, is := s.field(&Config{}).(*Command)
	return is
}

// valueText is AsText for the value of a key. A command may be a list of arguments, as a job's is.
func valueText(key string, value any) string {
	list, isList := value.([]any)
	if i := Index(key); !isList || i < 0 || !Settings[i].isCommand() {
		return AsText(value)
	}
	args := make([]string, len(list))
	for i, item := range list {
		args[i] = AsText(item)
	}
	return CommandLine(args)
}
