package job

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/job/shell"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/textfile"
)

// steeringFiles tell agents, or git, what to do. A scope may include them, so they are not protected.
var steeringFiles = []string{
	"**/CLAUDE.md", "**/CLAUDE.local.md", "**/AGENTS.md", "**/AGENTS.override.md", "**/GEMINI.md", "**/.gitattributes",
	// Each harness has such folders in a hidden one of its own.
	".*/{agents,commands,prompts,rules,skills}/**", ".github/copilot-instructions.md",
}

// unreviewedRun is a run that changed what steers later ones. Until a person has reviewed it, no job of the
// repository starts or commits.
type unreviewedRun struct{ job, run, change string }

func (u unreviewedRun) String() string {
	return fmt.Sprintf("%s changed during run %s of job %s; look at that, undo it if need be, "+
		"and then run `agent-guard job check %[3]s --reviewed`", u.change, u.run, u.job)
}

// unreviewed returns such runs of all the repository's jobs, since one job can rewrite another's declaration.
func (w *Workspace) unreviewed() (runs []unreviewedRun) {
	for _, job := range folderNames(w.private) {
		entries, _ := os.ReadDir(w.path(job, unreviewedDir))
		for _, entry := range entries {
			change, _ := os.ReadFile(w.path(job, unreviewedDir, entry.Name()))
			runs = append(runs, unreviewedRun{job: job, run: entry.Name(), change: string(change)})
		}
	}
	return runs
}

// trustsDeclaration is false while a run is open or unreviewed, since the declaration may then be that run's work.
func (w *Workspace) trustsDeclaration(job string) bool {
	return !w.hasOpenRun(job) && len(w.unreviewed()) == 0
}

func (w *Workspace) hasOpenRun(job string) bool { return len(folderNames(w.path(job, liveDir))) > 0 }

func (l *Live) demandReview(change string) error {
	dir := l.w.path(l.Spec.Name, unreviewedDir)
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, l.ID), []byte(change), home.FileMode), syncDir(dir))
}

// Review marks the job's trouble so far as seen, and makes the commits that waited for that.
func (w *Workspace) Review(s *Spec) error {
	if err := ledger.Append(w.path(s.Name, jobFile), w.Now(), ledger.Row{Type: ledger.Reviewed, Job: s.Name}); err != nil {
		return err
	}
	if err := os.RemoveAll(w.path(s.Name, unreviewedDir)); err != nil {
		return err
	}
	// An open run makes them at its end.
	if w.hasOpenRun(s.Name) {
		return nil
	}
	if err := w.commitPending(s.Name, ""); err != nil {
		w.Warn("a run of job %s is still not committed: %v", s.Name, err)
	}
	w.tidyWorktree(s)
	return nil
}

// steeringChange names something that changed during the run and would steer a later one, or returns "".
func (l *Live) steeringChange(r *Run, report tree.Report) string {
	for _, c := range r.Violations() {
		isCalled := c.How == "modified" && contains(l.Called, filepath.Base(c.Path))
		if c.Trespass == scope.Protected || isCalled || scope.Matches(steeringFiles, c.Path, true) {
			return fmt.Sprintf("%q", c.Path)
		}
	}
	switch {
	case report.HooksChanged:
		return "a git hook"
	case report.ConfigChanged:
		return "git's configuration"
	}
	for _, path := range slices.Sorted(maps.Keys(l.Watched)) {
		if digestOf(resolved(path)) != l.Watched[path] && !isCommitted(path) {
			return fmt.Sprintf("%q", path)
		}
	}
	return ""
}

// calledFiles returns, in order, the names of the files that the job's commands and git's hooks may run or read.
// Those are the files of the work tree that their text names, unless it names them to write them.
func (l *Live) calledFiles(hooks string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|<>()=@", r) }
	var names []string
	scripts := []string{asScript(l.Spec.Command), asScript(l.Spec.Notify), hooks}
	for _, name := range slices.Concat(hookManagers, []string{".husky/pre-commit", ".husky/commit-msg"}) {
		if text, err := textfile.Read(filepath.Join(l.Place.Root, name)); err == nil {
			scripts = append(scripts, string(text))
		}
	}
	for _, script := range scripts {
		effects := shell.Analyze(script)
		written := slices.Concat(effects.Writes, effects.Removes)
		for _, put := range effects.Puts {
			written = append(written, put.To)
		}
		for word := range setOf(strings.FieldsFunc(script, isSeparator)) {
			// What follows a variable, as in $ROOT/scan.sh, is taken from the top.
			if strings.HasPrefix(word, "$") {
				_, word, _ = strings.Cut(word, "/")
			}
			isFile := exists(filepath.Join(l.Place.Root, word)) || exists(absolute(word, l.Spec.WorkDir))
			if word != "" && isFile && !slices.Contains(written, word) {
				names = append(names, filepath.Base(word))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func asScript(command []string) string {
	quoted := make([]string, len(command))
	for i, word := range command {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	}
	return strings.Join(quoted, " ")
}

// isCommitted reports whether a repository's file is as its HEAD has it, as after a person's switch or pull.
func isCommitted(path string) bool {
	if filepath.Base(path) != config.RepositoryFile {
		return false
	}
	place, err := tree.Locate(filepath.Dir(path))
	return err == nil && place.IsCommitted(path)
}

// watchSettings returns the digest of each of the guard's settings files that lies outside the run's work tree,
// where the final check does not look.
func (l *Live) watchSettings() map[string]string {
	paths := []string{l.Files.User.Source}
	for dir := l.w.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, config.RepositoryFile))
	}
	watched := map[string]string{}
	for _, path := range paths {
		if path != "" && !isBelow(l.Place.Root, path) {
			watched[path] = digestOf(resolved(path))
		}
	}
	return watched
}
