package pi

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

// peekSize is how much is read of each end of a session's file. The first prompt follows the system prompt.
const peekSize = 256 << 10

// findNames looks in each folder of sessions, and in the projects' folders below it.
func findNames(wanted func(session string) bool) (names []harness.Name) {
	var visit func(dir string, isRoot bool)
	visit = func(dir string, isRoot bool) {
		for _, file := range transcript.NamesIn(dir) {
			path := filepath.Join(dir, file)
			isSession := strings.HasSuffix(file, ".jsonl")
			if isSession && wanted(idInName(file)) {
				names = append(names, readName(path))
			} else if !isSession && isRoot {
				visit(path, false)
			}
		}
	}
	for _, dir := range sessionDirs() {
		visit(dir, true)
	}
	return names
}

func readName(path string) harness.Name {
	var folder, given, firstPrompt string
	readGiven := func(text []byte) {
		if bytes.HasPrefix(text, []byte(`{"type":"session_info"`)) {
			given = gjson.GetBytes(text, "name").Str
		}
	}
	for text := range transcript.FirstLines(path, peekSize) {
		readGiven(text)
		if firstPrompt != "" {
			continue
		}
		l, _ := parseLine(text)
		folder = cmp.Or(folder, l.cwd)
		if string(l.role) == "user" {
			firstPrompt = transcript.AsTitle(l.text(false))
		}
	}
	for text := range transcript.LastLines(path, peekSize) {
		readGiven(text)
	}
	return harness.Name{ID: idInName(filepath.Base(path)), Folder: folder, Title: cmp.Or(given, firstPrompt)}
}
