package job

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/engine/store"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/schedule"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/notify"
	"agent-guard/internal/sys/platform"
)

// exportDir is where the work tree holds its committed ledgers.
const exportDir = ".agent-guard"

// Workspace is a work tree with its jobs.
type Workspace struct {
	tree.Place
	// Declared is the jobs of the repository's file.
	Declared map[string]*Spec
	Now      func() time.Time
	// Shared opens the named part of the store that machines share. It returns nil if they share none.
	Shared func(name string, life time.Duration) *store.Valkey
	// Warn tells the person.
	Warn func(format string, args ...any)

	// dir is the folder that was opened, which may be below the root.
	dir      string
	stateDir string
	// private is the folder of the ledgers, where no git command reaches them.
	private string
	// ownNotify is the user's NOTIFY command, for the jobs that have none.
	ownNotify notify.Command
}

// Open finds the work tree around a folder, and reads its declared jobs once. If only those are at fault, it
// returns the workspace with the error.
func Open(dir string) (*Workspace, error) {
	stateDir, err := home.State()
	if err != nil {
		return nil, err
	}
	dir = resolved(dir)
	place, err := tree.Locate(dir)
	if err != nil {
		return nil, err
	}
	settings := config.ReadFiles().Resolve()
	w := &Workspace{
		Place:    place,
		Declared: map[string]*Spec{},
		Now:      time.Now,
		Shared:   engine.New("", settings).Shared,
		Warn:     func(string, ...any) {},
		dir:      dir,
		stateDir: stateDir,

		ownNotify: notify.Own(string(settings.Notify)),
	}
	w.private = filepath.Join(w.CommonDir, "agent-guard")
	if w.CommonDir == "" {
		w.private = w.outsideGit()
	}
	var problems []error
	for at := w.dir; ; at = filepath.Dir(at) {
		problems = append(problems, w.readDeclared(filepath.Join(at, config.RepositoryFile)))
		if at == w.Root || at == filepath.Dir(at) {
			return w, cmp.Or(problems...)
		}
	}
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// outsideGit is the private folder of a work tree that is in no repository.
func (w *Workspace) outsideGit() string {
	return filepath.Join(w.stateDir, "ledgers", shortHash(w.Root))
}

// scopeName is a path as a write scope names it: relative to the root if it lies below that, else absolute.
func (w *Workspace) scopeName(path, dir string) string { return nameIn(w.Root, absolute(path, dir)) }

func nameIn(root, path string) string {
	rooted := scope.WriteScope{Root: filepath.ToSlash(root)}
	return rooted.Name(filepath.ToSlash(resolved(path)))
}

// absolute returns a path that was given in a folder, and may begin with ~/.
func absolute(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		dir, _ = os.UserHomeDir()
		path = rest
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readDeclared reads a file's jobs. Of two with one name, the nearer to the current folder holds.
func (w *Workspace) readDeclared(path string) error {
	var file struct{ Jobs map[string]map[string]any }
	err := config.Decode(path, &file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Jobs)) {
		s, err := w.specFromTable(name, file.Jobs[name], filepath.Dir(path))
		if err != nil {
			return fmt.Errorf("%s: job %.80s: %w", path, name, err)
		}
		if w.Declared[name] == nil {
			w.Declared[name] = s
		}
	}
	return nil
}

// specFromTable builds a job from its TOML table, in a file in dir.
func (w *Workspace) specFromTable(name string, table map[string]any, dir string) (*Spec, error) {
	s, err := newSpec(name, dir)
	if err != nil {
		return nil, err
	}
	s.Declared = true
	s.Commit = w.CommonDir != ""
	for _, written := range slices.Sorted(maps.Keys(table)) {
		key := strings.ToLower(strings.ReplaceAll(written, "-", "_"))
		if err := w.Set(s, key, valuesOf(key, table[written]), dir); err != nil {
			return nil, fmt.Errorf("%.40s: %w", written, err)
		}
	}
	if !s.scheduled() {
		s.Schedule = schedule.Schedule{}
		return s, nil
	}
	s.Schedule.Zone = cmp.Or(s.Schedule.Zone, schedule.LocalZone())
	return s, s.Schedule.Validate()
}

// valuesOf turns a TOML value into the words that Set takes. A command that is one string is run by the shell.
func valuesOf(key string, value any) []string {
	if list, ok := value.([]any); ok {
		values := make([]string, len(list))
		for i, item := range list {
			values[i] = config.AsText(item)
		}
		return values
	}
	if key == "command" || key == "notify" {
		return platform.Shell(config.AsText(value))
	}
	return []string{config.AsText(value)}
}

// Job returns the declared job of that name, or else a new one with the defaults.
func (w *Workspace) Job(name string) (*Spec, error) {
	if s := w.Declared[name]; s != nil {
		return s, nil
	}
	for declared, s := range w.Declared {
		if strings.EqualFold(declared, name) {
			return s, nil
		}
	}
	return newSpec(name, w.dir)
}

// Jobs returns the named job, or with no name every job that is declared or has a ledger.
func (w *Workspace) Jobs(name string) []*Spec {
	names := slices.Concat(folderNames(w.private), folderNames(filepath.Join(w.Root, exportDir)))
	names = slices.AppendSeq(names, maps.Keys(w.Declared))
	slices.Sort(names)
	var all []*Spec
	for _, known := range slices.Compact(names) {
		if s, err := w.Job(known); err == nil && (name == "" || strings.EqualFold(name, known)) {
			all = append(all, s)
		}
	}
	return all
}

// Register lets `status` find the folder's declared jobs from anywhere.
func (w *Workspace) Register(s *Spec) error {
	if !s.Declared || isBelow(worktreesDir(), s.Dir) {
		return nil
	}
	dir := filepath.Join(w.stateDir, "jobs")
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, shortHash(s.Dir)), []byte(s.Dir), home.FileMode)
}

// Registered returns the folders on this machine whose declared jobs have been run or set up.
func Registered() []string {
	state, _ := home.State()
	entries, _ := os.ReadDir(filepath.Join(state, "jobs"))
	var dirs []string
	for _, entry := range entries {
		dir, _ := os.ReadFile(filepath.Join(state, "jobs", entry.Name()))
		if _, err := os.Stat(filepath.Join(string(dir), config.RepositoryFile)); err == nil && len(dir) > 0 {
			dirs = append(dirs, string(dir))
		}
	}
	return dirs
}
