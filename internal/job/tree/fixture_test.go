//go:build unix

package tree

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// prelude gives scripts their verbs. $TOP holds the repository, and whatever lies outside it.
const prelude = `set -e
put() { mkdir -p "$(dirname -- "$1")"; printf '%s\n' "${2-changed}" >"$1"; }
save() { git add -A; git commit -qm "${1-work}"; }
program() { put "$1" "#!/bin/sh
$2"; chmod +x "$1"; }
remote() { git clone -q --bare . "$TOP/origin"; git remote add origin "$TOP/origin"; git fetch -q; git branch -qu origin/main; git clone -q "$TOP/origin" "$TOP/other"; }
upstream() { (cd "$TOP/other"; git pull -q; eval "$1"; save theirs; git push -q); }
submodule() { git init -q "$TOP/sub"; (cd "$TOP/sub"; put f one; save); git submodule -q add "$TOP/sub" vendor; save; }
conflict() { git checkout -qb side; put lib/b side; save; git checkout -q main; put lib/b main; save; git merge side || true; }
booby() { program "$TOP/trap" "touch '$TOP/ran'; cat"; }
`

const seed = `git init -q; put src/a a; put lib/b b; put lib/c c; printf '.env\nnode_modules/\n' >.gitignore; save first
`

type fixture struct {
	testing.TB
	top, root string
}

// newFixture runs a script in an empty folder, under a home of its own.
func newFixture(t testing.TB, script string) fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" || name == "EMAIL" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", top)
	t.Setenv("TOP", top)
	t.Setenv("LC_ALL", "C")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	const settings = "[user]\nname = Pat\nemail = pat@example.com\nuseConfigOnly = true\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n"
	must(t, os.WriteFile(filepath.Join(top, ".gitconfig"), []byte(settings), 0o600))
	f := fixture{t, top, filepath.Join(top, "repo")}
	must(t, os.Mkdir(f.root, 0o755))
	f.sh(script)
	return f
}

func (f fixture) sh(script string) string {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", prelude+"umask 022\n"+script)
	var complaints strings.Builder
	cmd.Dir, cmd.Stderr = f.root, &complaints
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("%s\n%s%s%v", script, out, &complaints, err)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) place(dir string) Place {
	f.Helper()
	place, err := Locate(filepath.Join(f.root, dir))
	must(f, err)
	return place
}

// take passes the snapshot through a file, as between two processes.
func (f fixture) take(dir string, skip func(string) bool) *Snapshot {
	f.Helper()
	snapshot, err := Take(f.place(dir), skip)
	must(f, err)
	_, err = snapshot.Copy(filepath.Join(f.top, "copies"), true)
	must(f, err)
	path := filepath.Join(f.top, "snapshot")
	must(f, snapshot.Save(path))
	snapshot, err = Load(path)
	must(f, err)
	return snapshot
}

func (f fixture) compare(snapshot *Snapshot, skip func(string) bool) Report {
	f.Helper()
	report, err := snapshot.Compare(skip)
	must(f, err)
	return report
}

func (f fixture) wantNoCodeRan() {
	f.Helper()
	if _, err := os.Stat(filepath.Join(f.top, "ran")); err == nil {
		f.Error("the repository's code ran")
	}
}

// summary renders a report as "how path flags, ..., facts". A plus marks a committable change.
func summary(r Report) string {
	var parts []string
	when := func(on bool, text string) string {
		if on {
			return text
		}
		return ""
	}
	for _, c := range r.Changes {
		parts = append(parts, c.How+" "+c.Path+when(c.Committable, " +")+when(c.LostWork, " lost")+when(c.PulledIn, " pulled"))
	}
	for range r.LostStashes {
		parts = append(parts, "STASH")
	}
	for range r.DroppedCommits {
		parts = append(parts, "DROPPED")
	}
	parts = append(parts, strings.Fields(when(r.ConfigChanged, "CONFIG ")+when(r.HooksChanged, "HOOKS ")+when(r.Unknown != "", "UNKNOWN"))...)
	return strings.Join(parts, ", ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}
