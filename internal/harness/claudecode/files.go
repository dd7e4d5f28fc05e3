package claudecode

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

const (
	// An agent's transcript is SESSION/subagents/agent-ID.jsonl, or lies deeper in that folder.
	agentsFolder = "subagents"
	agentPrefix  = "agent-"
	// helperAgent is the name under which the client records its own requests, such as compactions.
	helperAgent = "model-calls"
)

func listTranscripts() ([]transcript.File, []string, []error) {
	roots, missing := historyRoots()
	search := transcript.Search{Harness: name, Roots: roots, Suffixes: []string{".jsonl"}, NameLoop: nameLoop}
	files, problems := search.Find()
	return files, roots, append(missing, problems...)
}

// historyRoots also returns an error for each folder that CLAUDE_CONFIG_DIR names and that is not there.
func historyRoots() (roots []string, missing []error) {
	for dir := range strings.SplitSeq(os.Getenv("CLAUDE_CONFIG_DIR"), ",") {
		dir = strings.TrimSpace(dir)
		if dir == "" {
			continue
		}
		roots = append(roots, filepath.Join(dir, "projects"))
		if _, err := os.Stat(dir); err != nil {
			missing = append(missing, err)
		}
	}
	if roots != nil {
		return roots, missing
	}
	user, _ := os.UserHomeDir()
	applications, _ := os.UserConfigDir()
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config"))
	return []string{
		filepath.Join(user, ".claude", "projects"),
		filepath.Join(xdg, "claude", "projects"),
		filepath.Join(applications, "Claude", "local-agent-mode-sessions"),
	}, nil
}

func nameLoop(f *transcript.File, below []string) {
	stem := withoutExtension(below[len(below)-1])
	f.Session = stem
	if i := slices.Index(below, agentsFolder); i > 0 {
		f.Session = below[i-1]
		f.Agent = strings.TrimPrefix(stem, agentPrefix)
	}
}

func withoutExtension(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// agentTranscript returns the path of an agent's transcript, given that of its session.
func agentTranscript(sessionTranscript, agent string) string {
	return filepath.Join(withoutExtension(sessionTranscript), agentsFolder, agentPrefix+filepath.Base(agent)+".jsonl")
}

func readTranscript(feed *transcript.Feed) error {
	r := &reader{Feed: feed}
	err := feed.ReadFile(r.read)
	feed.Helper = feed.Agent == helperAgent
	if feed.Agent != "" && feed.Purpose == transcript.ForReplay {
		meta, _ := os.ReadFile(withoutExtension(feed.Path) + ".meta.json")
		feed.Parent = jsonscan.Field(meta, "parentAgentId").Text()
		feed.Call = jsonscan.Field(meta, "toolUseId").Text()
	}
	return err
}
