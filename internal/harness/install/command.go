package install

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mark ends each of the guard's commands, and is how they are found again.
const mark = "# agent-guard"

// posixCommand is the shell line for a hook. Whatever becomes of the binary it exits 0, since a failure would block
// the harness. The fallback, if not empty, is then printed in the answer's place.
func posixCommand(binary, arguments, fallback string) string {
	otherwise := "true"
	if fallback != "" {
		otherwise = "echo " + quote(fallback)
	}
	return quote(binary) + " hook " + arguments + " 2>/dev/null || " + otherwise + " " + mark
}

// IsOwnCommand reports whether the guard wrote a hook's shell line.
func IsOwnCommand(line string) bool {
	return strings.HasSuffix(line, mark) && strings.Contains(line, " hook ")
}

func quote(text string) string {
	quoted, err := syntax.Quote(text, syntax.LangPOSIX)
	if err != nil {
		// Quote refuses control characters, which single quotes hold as they are.
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return quoted
}

// calledBinary returns the first word of a shell line, without its quotes.
func calledBinary(line string) string {
	if binary, ok := calledByPowerShell(line); ok {
		return binary
	}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil || word == nil {
			break
		}
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return strings.ReplaceAll((&syntax.Word{Parts: part.Parts}).Lit(), `\`, "")
		}
		return word.Lit()
	}
	return ""
}
