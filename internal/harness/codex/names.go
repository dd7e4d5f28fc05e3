package codex

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

// peekSize reaches past the instructions and tools that come before a thread's first prompt.
const peekSize = 256 << 10

func findNames(wanted func(session string) bool) (names []harness.Name) {
	threads := threadPaths()
	given := givenNames()
	for id, file := range threads {
		if !wanted(id) {
			continue
		}
		folder, prompt := readOpening(file)
		names = append(names, harness.Name{
			ID: id, Folder: folder, Title: cmp.Or(given[id], prompt),
			Tasks: func(wanted func(string) bool) map[string]string { return readTasks(threads, wanted) },
		})
	}
	return names
}

// threadPaths has the transcripts that are not compressed, by their threads' ids.
func threadPaths() map[string]string {
	paths := map[string]string{}
	for _, root := range historyRoots() {
		// The separator makes the walk follow a root that is a link.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(file string, _ fs.DirEntry, _ error) error {
			if fileName, ok := strings.CutSuffix(file, plainSuffix); ok && len(fileName) > idLength {
				paths[fileName[len(fileName)-idLength:]] = file
			}
			return nil
		})
	}
	return paths
}

// givenNames has the latest name of each thread that has been given one lately.
func givenNames() map[string]string {
	names := map[string]string{}
	for entry := range transcript.LastLines(filepath.Join(configDir(), "session_index.jsonl"), peekSize) {
		names[text(entry, "id")] = text(entry, "thread_name")
	}
	return names
}

func readOpening(file string) (folder, prompt string) {
	for data := range transcript.FirstLines(file, peekSize) {
		switch l, _ := parseLine(data); {
		case l.kind == "session_meta":
			folder = cmp.Or(folder, text(l.payload, "cwd"))
		case l.kind == "user_message":
			return folder, text(l.payload, "message")
		case l.kind == "item_completed" && text(l.payload, "item", "type") == "UserMessage":
			return folder, gjson.GetBytes(l.payload, `item.content.#(type=="text").text`).Str
		}
	}
	return folder, ""
}

// readTasks takes the name that a model gave each task, or else the agent's nickname.
func readTasks(threads map[string]string, wanted func(agent string) bool) map[string]string {
	tasks := map[string]string{}
	for id, file := range threads {
		if !wanted(id) {
			continue
		}
		for first := range transcript.FirstLines(file, peekSize) {
			spawn := field(first, "payload", "source", "subagent", "thread_spawn")
			_, task := path.Split(text(spawn, "agent_path"))
			tasks[id] = cmp.Or(task, text(spawn, "agent_nickname"))
			break
		}
	}
	return tasks
}
