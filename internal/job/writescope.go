package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/sys/home"
)

// gitControls is the part of git's own folder that steers later commands, and the ledger.
var gitControls = []string{"config", "config.worktree", "hooks", "info", "agent-guard"}

// hookManagers is where common tools keep what git's hooks then run.
var hookManagers = []string{".husky", ".pre-commit-config.yaml", "lefthook.yml", ".git/modules/**/hooks/**"}

func (w *Workspace) fence(s *Spec, steering []string) scope.WriteScope {
	f := scope.WriteScope{Root: filepath.ToSlash(w.Root), Scratch: filepath.ToSlash(engine.Resolve(os.TempDir())), FoldCase: foldsCase(w.Root)}
	if len(s.Scope) > 0 {
		f.Allowed = slices.Concat(s.Scope, s.Exempt)
	}
	settings, _ := home.Config()
	binary, _ := os.Executable()
	protected := append([]string{config.RepositoryFile, "**/" + config.RepositoryFile, exportDir, settings, w.stateDir, binary}, steering...)
	if hooks := w.Hooks(); hooks != w.Root && hooks != os.DevNull {
		protected = append(protected, hooks)
	}
	protected = append(protected, hookManagers...)
	for _, name := range gitControls {
		if protected = append(protected, ".git/"+name); w.CommonDir != "" {
			protected = append(protected, filepath.Join(w.CommonDir, name))
		}
	}
	for _, pattern := range protected {
		if pattern != "" && !filepath.IsAbs(pattern) {
			f.Protected = append(f.Protected, pattern)
		}
		// A protected file is so where its link leads as well.
		if pattern != "" && !strings.Contains(pattern, "*") {
			f.Protected = append(f.Protected, w.name(pattern, w.Root))
		}
	}
	slices.Sort(f.Protected)
	f.Protected = slices.Compact(f.Protected)
	return f
}

// foldsCase reports whether the folder's file system takes names in any letter case. It writes nothing.
func foldsCase(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(100)
	for _, name := range names {
		if upper := strings.ToUpper(name); upper != name {
			a, errA := os.Lstat(filepath.Join(dir, name))
			b, errB := os.Lstat(filepath.Join(dir, upper))
			return errA == nil && errB == nil && os.SameFile(a, b)
		}
	}
	return false
}
