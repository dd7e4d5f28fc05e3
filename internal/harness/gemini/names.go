package gemini

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

// peekSize is how much is read of each end of a transcript.
const peekSize = 128 << 10

// findNames looks at PROJECT/chats/session-TIME-SHORTID.jsonl.
func findNames(wanted func(session string) bool) (names []harness.Name) {
	for _, root := range transcriptRoots() {
		names = append(names, namesIn(root, wanted)...)
	}
	return names
}

func namesIn(root string, wanted func(session string) bool) (names []harness.Name) {
	for _, project := range transcript.NamesIn(root) {
		chats := filepath.Join(root, project, "chats")
		for _, file := range transcript.NamesIn(chats) {
			stem, ok := strings.CutSuffix(file, transcriptSuffix)
			if ok && wanted(stem[strings.LastIndexByte(stem, '-')+1:]) {
				names = append(names, readName(chats, file))
			}
		}
	}
	return names
}

func readName(chats, file string) harness.Name {
	id, title := readOpening(filepath.Join(chats, file))
	for text := range transcript.LastLines(filepath.Join(chats, file), peekSize) {
		title = cmp.Or(gjson.GetBytes(text, "$set.summary").Str, title)
	}
	name := harness.Name{ID: id, Title: title}
	for folder := range transcript.FirstLines(filepath.Join(filepath.Dir(chats), ".project_root"), peekSize) {
		name.Folder = string(folder)
	}
	name.Tasks = func(wanted func(string) bool) map[string]string {
		tasks := map[string]string{}
		agents := filepath.Join(chats, filepath.Base(id))
		for _, file := range transcript.NamesIn(agents) {
			if agent := strings.TrimSuffix(file, transcriptSuffix); wanted(agent) {
				_, tasks[agent] = readOpening(filepath.Join(agents, file))
			}
		}
		return tasks
	}
	return name
}

// readOpening returns the id and the first prompt of a session or an agent.
func readOpening(path string) (id, prompt string) {
	for text := range transcript.FirstLines(path, peekSize) {
		l, _ := parseLine(text)
		id = cmp.Or(id, string(l.session))
		if prompt = transcript.AsTitle(l.text()); prompt != "" && string(l.kind) == "user" {
			return id, prompt
		}
	}
	return id, ""
}
