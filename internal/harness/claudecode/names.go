package claudecode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// peekSize is how much is read of each end of a transcript. The client keeps writing the title again, so that it
// stays near the end.
const peekSize = 64 << 10

// titleLineLimit is above the length of a line with a title or a last prompt, which the client cuts short.
const titleLineLimit = 2 << 10

// findNames looks at PROJECT/SESSION.jsonl under each root.
func findNames(wanted func(session string) bool) (names []harness.Name) {
	roots, _ := historyRoots()
	for _, root := range roots {
		for _, project := range transcript.NamesIn(root) {
			for _, file := range transcript.NamesIn(filepath.Join(root, project)) {
				if id, ok := strings.CutSuffix(file, ".jsonl"); ok && wanted(id) {
					names = append(names, readName(id, filepath.Join(root, project, file)))
				}
			}
		}
	}
	return names
}

func readName(id, path string) harness.Name {
	var t titles
	for line := range transcript.FirstLines(path, peekSize) {
		t.read(line)
	}
	for line := range transcript.LastLines(path, peekSize) {
		t.read(line)
	}
	return harness.Name{
		ID: id, Folder: t.folder, Title: cmp.Or(t.custom, t.generated, t.firstPrompt, t.lastPrompt),
		Tasks: func(wanted func(string) bool) map[string]string {
			return readTasks(filepath.Join(withoutExtension(path), agentsFolder), wanted)
		},
	}
}

// titles is what a transcript's lines say about their session.
type titles struct{ folder, custom, generated, firstPrompt, lastPrompt string }

func (t *titles) read(line []byte) {
	field := func(name string) string { return gjson.GetBytes(line, name).Str }
	kind := ""
	if len(line) < titleLineLimit {
		kind = field("type")
	}
	switch {
	case kind == "custom-title":
		t.custom = field("customTitle")
	case kind == "ai-title":
		t.generated = field("aiTitle")
	case kind == "last-prompt":
		t.lastPrompt = transcript.AsTitle(field("lastPrompt"))
	case t.folder != "" && t.firstPrompt != "" || line[0] != '{':
	default:
		t.folder = cmp.Or(t.folder, field("cwd"))
		if t.firstPrompt == "" && field("type") == "user" && !gjson.GetBytes(line, "isMeta").Bool() {
			t.firstPrompt = transcript.AsTitle(firstText([]byte(gjson.GetBytes(line, "message.content").Raw)))
		}
	}
}

// readTasks reads the description beside each agent's transcript. A workflow's agents lie deeper in the folder.
func readTasks(dir string, wanted func(agent string) bool) map[string]string {
	tasks := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		stem, ok := strings.CutSuffix(filepath.Base(path), ".meta.json")
		agent := strings.TrimPrefix(stem, agentPrefix)
		if ok && entry.Type().IsRegular() && wanted(agent) {
			meta, _ := os.ReadFile(path)
			tasks[agent] = jsonscan.Field(meta, "description").Text()
		}
		return nil
	})
	return tasks
}
