package job

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"github.com/pelletier/go-toml/v2"

	"agent-guard/internal/config"
	"agent-guard/internal/job/schedule"
)

// Declaration is a new job, as it is written into the repository's file.
type Declaration struct {
	Command   []string `toml:"command"`
	Schedule  string   `toml:"schedule"`
	MaxRuns   string   `toml:"max_runs,omitempty"`
	Timeout   string   `toml:"timeout" comment:"Long enough to wait for the reset of a plan's 5-hour window."`
	Branch    string   `toml:"branch" comment:"Each run works in a worktree of its own, and commits to this branch."`
	Copy      []string `toml:"copy,omitempty" comment:"Ignored files that the worktree gets a copy of."`
	Scope     []string `toml:"scope,omitempty" comment:"All that a run may change."`
	EnvFile   string   `toml:"env_file,omitempty" comment:"Variables for the command, such as its key."`
	BudgetUSD int      `toml:"budget_usd"`
}

// trialRuns is how many runs a day a new job may have beyond the default.
const trialRuns = 3

// projectTests gives the command that runs a project's tests, by a file that such a project has. The first one holds.
var projectTests = []struct{ file, command string }{
	{"go.mod", "go test"}, {"Cargo.toml", "cargo test"},
	{"pnpm-lock.yaml", "pnpm test"}, {"yarn.lock", "yarn test"}, {"package.json", "npm test"},
	{"uv.lock", "uv run pytest"}, {"pyproject.toml", "pytest"}, {"Makefile", "make test"},
}

// TestCommand guesses the command that runs the project's tests, or returns "".
func (w *Workspace) TestCommand() string {
	for _, kind := range projectTests {
		if exists(filepath.Join(w.Root, kind.file)) {
			return kind.command
		}
	}
	return ""
}

// Dependencies returns the ignored folders at the top of the work tree without which the project's tests cannot run.
func (w *Workspace) Dependencies() []string {
	absent := func(name string) bool { return !exists(filepath.Join(w.Root, name)) }
	return w.Ignored(slices.DeleteFunc([]string{"node_modules", "vendor"}, absent)...)
}

// DefaultBranch is the branch of a new job.
func DefaultBranch(job string) string { return branchPrefix + job }

// Declare adds a job to the file at the top of the repository, and returns that file and what it has gained.
func (w *Workspace) Declare(name string, d Declaration) (path, added string, err error) {
	path = filepath.Join(w.Root, config.RepositoryFile)
	s, err := w.Job(name)
	if err != nil {
		return "", "", err
	}
	if s.Declared {
		return "", "", fmt.Errorf("job %s is declared already; edit it in %s, or choose another name", s.Name, s.Dir)
	}
	if w.CommonDir == "" || w.CommitOf("HEAD") == "" {
		return "", "", errors.New("a job with a branch needs a git repository with a commit; make one first")
	}
	// The default cap would let a second trial take the place of a nightly run.
	d.MaxRuns = fmt.Sprintf("%d/day", 2*schedule.Schedule{Cron: d.Schedule}.PerDay(w.Now())+trialRuns)
	table, err := toml.Marshal(map[string]map[string]Declaration{"jobs": {name: d}})
	if err != nil {
		return "", "", err
	}
	// A second [jobs] in one file would be an error, and none is needed.
	table = bytes.TrimPrefix(table, []byte("[jobs]\n"))
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", err
	}
	text := table
	if len(old) > 0 {
		text = slices.Concat(bytes.TrimRight(old, "\r\n"), []byte("\n\n"), table)
	}
	s, err = w.parseDeclared(text, name)
	if err != nil {
		return "", "", err
	}
	if err := maybe.WriteFile(resolved(path), text, 0o644); err != nil {
		return "", "", err
	}
	return path, string(table), w.Register(s)
}

// parseDeclared reads a job from the text of the file as a run would, so that nothing is written that cannot run.
func (w *Workspace) parseDeclared(text []byte, name string) (*Spec, error) {
	var file struct{ Jobs map[string]map[string]any }
	if err := toml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("the job cannot be added to %s: %w", config.RepositoryFile, err)
	}
	s, err := w.specFromTable(name, file.Jobs[name], w.Root)
	if err != nil {
		return nil, err
	}
	return s, s.check(w.Place)
}
