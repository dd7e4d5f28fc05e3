package copilot

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

// workspaceSize is far above that of a session's workspace.yaml.
const workspaceSize = 64 << 10

func findNames(wanted func(session string) bool) (names []harness.Name) {
	for _, id := range transcript.NamesIn(sessionsDir()) {
		if !wanted(id) {
			continue
		}
		dir := filepath.Join(sessionsDir(), id)
		workspace := readWorkspace(filepath.Join(dir, "workspace.yaml"))
		names = append(names, harness.Name{
			ID: id, Folder: workspace["cwd"], Title: cmp.Or(workspace["name"], workspace["summary"]),
			Tasks: func(wanted func(string) bool) map[string]string {
				return readTasks(filepath.Join(dir, transcriptName), wanted)
			},
		})
	}
	return names
}

// readWorkspace reads the flat YAML that the client writes, as far as a value's first line. A YAML library would be
// paid for at every start of the guard.
func readWorkspace(path string) map[string]string {
	values := map[string]string{}
	// block is the key whose value begins on the next line.
	block := ""
	for text := range transcript.FirstLines(path, workspaceSize) {
		key, value, _ := strings.Cut(string(text), ": ")
		switch _, isKnown := values[key]; {
		case block != "":
			values[block] = string(text)
			block = ""
		case isKnown:
		case strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">"):
			block = key
		default:
			values[key] = unquoted(value)
		}
	}
	return values
}

func unquoted(value string) string {
	if inner, ok := strings.CutPrefix(value, "'"); ok {
		return strings.ReplaceAll(strings.TrimSuffix(inner, "'"), "''", "'")
	}
	if inner, err := strconv.Unquote(value); err == nil {
		return inner
	}
	return value
}

func readTasks(path string, wanted func(agent string) bool) map[string]string {
	tasks := map[string]string{}
	feed := &transcript.Feed{}
	feed.Path = path
	_ = feed.ReadFile(func(text []byte) transcript.Fault {
		if !bytes.HasPrefix(text, []byte(`{"type":"subagent.started"`)) {
			return 0
		}
		if l, _ := parseLine(text); wanted(l.agent) {
			tasks[l.agent] = l.field("agentDescription").Text()
		}
		return 0
	})
	return tasks
}
