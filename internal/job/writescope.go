package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/guard/scope"
	"agent-guard/internal/sys/home"
)

// gitControls is the part of git's own folder that steers later commands, and the ledger.
var gitControls = []string{"config", "config.worktree", "hooks", "info", "agent-guard"}

// hookManagers is where common tools keep what git's hooks then run, and what the secret scans among them let pass.
var hookManagers = []string{
	".husky", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml",
	".git/modules/**/hooks/**", ".gitleaks.toml", ".gitleaksignore", ".secrets.baseline", ".talismanrc",
}

// writeScope returns what the run may write, and what no run may.
func (l *Live) writeScope(hooksDir string, harnessFiles []string) scope.WriteScope {
	w := l.w
	s := &l.Spec
	place := l.Place
	ws := scope.WriteScope{
		Root:          filepath.ToSlash(place.Root),
		Scratch:       filepath.ToSlash(resolved(os.TempDir())),
		SystemScratch: filepath.ToSlash(resolved("/tmp")),
		FoldCase:      foldsCase(place.Root),
	}
	protected := slices.Concat(w.protectedPaths(), harnessFiles, []string{s.EnvFile})
	if hooksDir != place.Root && hooksDir != os.DevNull {
		protected = append(protected, hooksDir)
	}
	if !place.Is(w.Place) {
		// A job with a worktree of its own keeps out of the user's.
		protected = append(protected, w.Root)
	}
	if len(s.Scope) > 0 {
		ws.Allowed = slices.Concat(s.Scope, s.Exempt)
	}
	for _, pattern := range protected {
		if pattern == "" {
			continue
		}
		if !filepath.IsAbs(pattern) {
			ws.Protected = append(ws.Protected, pattern)
		}
		// If a protected file is a link, its target is protected too.
		if !strings.Contains(pattern, "*") {
			ws.Protected = append(ws.Protected, nameIn(place.Root, absolute(pattern, place.Root)))
		}
	}
	slices.Sort(ws.Protected)
	ws.Protected = slices.Compact(ws.Protected)
	return ws
}

// protectedPaths lists the guard's own files, and those that decide what git runs. One that is not known is empty.
func (w *Workspace) protectedPaths() []string {
	settings, _ := home.Config()
	binary, _ := os.Executable()
	protected := []string{config.RepositoryFile, "**/" + config.RepositoryFile, exportDir, settings, w.stateDir, binary}
	protected = append(protected, hookManagers...)
	for _, name := range gitControls {
		protected = append(protected, ".git/"+name)
		if w.CommonDir != "" {
			protected = append(protected, filepath.Join(w.CommonDir, name))
		}
	}
	return protected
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
			return sameFile(filepath.Join(dir, name), filepath.Join(dir, upper))
		}
	}
	return false
}

// sameFile reports whether two paths name one file. A link is not the file that it leads to.
func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
