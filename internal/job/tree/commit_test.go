//go:build unix

package tree

import (
	"strings"
	"testing"
)

const ledger = ".agent-guard/run.jsonl"

func TestCommit(t *testing.T) {
	for _, c := range []struct{ name, before, paths, changed, status string }{
		{"added, changed and deleted", "put new; put src/a; rm lib/b", "new src/a lib/b", "D lib/b A new M src/a", ""},
		{"other work stays", "put src/a; put lib/b; git add lib; put lib/b more; put lib/c; put new", "src/a", "M src/a", "MM lib/b\n M lib/c\n?? new"},
		{"hook that adds everything", "program .git/hooks/pre-commit 'git add -A'; put src/a; put lib/b; git add lib/b; rm lib/c; put new", "src/a", "M src/a", "M  lib/b\n D lib/c\n?? new"},
		{"ignored ledger", "echo .agent-guard >.git/info/exclude", "", "", ""},
		{"pathspec characters", "put i.tsx; put '[id].tsx'", "[id].tsx", "A [id].tsx", "?? i.tsx"},
		{"file to folder", "rm lib/b; put lib/b/x", "lib/b lib/b/x", "D lib/b A lib/b/x", ""},
		{"folder to link", "rm -r src; put lib/a; ln -s lib src", "src src/a", "A src D src/a", "?? lib/a"},
		{"assume-unchanged", "git update-index --assume-unchanged lib/b; put lib/b", "lib/b", "M lib/b", ""},
		{"mode unseen by git", "git config core.fileMode false; chmod +x lib/b", "lib/b", "", ""},
		{"sparse checkout", "git sparse-checkout set --sparse-index src; put src/a", "src/a", "M src/a", ""},
		{"split index", "git update-index --split-index; put src/a", "src/a", "M src/a", ""},
		{"no first commit", "rm -rf .git .gitignore; git init -q; git add lib/b", "src/a", "A src/a", "A  lib/b\n?? lib/c"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, seed+c.before+"; put "+ledger)
			id, err := Commit(f.place(""), strings.Fields(c.paths), []string{ledger}, "Run")
			must(t, err)
			equal(t, "id", id, f.sh("git rev-parse HEAD"))
			changed := strings.Fields(f.sh("git show --format= --name-status --no-renames"))
			equal(t, "commit", strings.Join(changed, " "), strings.TrimSpace("A "+ledger+" "+c.changed))
			equal(t, "status", f.sh("git status --porcelain"), c.status)
		})
	}
}

func TestCommitFails(t *testing.T) {
	const state = "git rev-parse HEAD; cksum .git/index; ls .git/*.lock || true"
	for _, c := range []struct{ name, before, path, cause string }{
		{"hook", "program .git/hooks/pre-commit 'exit 1'", "src/a", "hook"},
		{"signing", "git config commit.gpgSign true; git config gpg.program false", "src/a", "sign"},
		{"no identity", "git config --global --unset user.email", "src/a", "identity"},
		{"lock", "touch .git/index.lock", "src/a", "index.lock"},
		{"open merge", "conflict", "src/a", "merge"},
		{"path outside", "", "../x", "not a plain path"},
		{"missing ledger", "rm " + ledger, "src/a", "no such file"},
		{"open bisect", "git bisect start", "src/a", "bisect"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, seed+"put "+ledger+"\n"+c.before+"\nput src/a")
			before := f.sh(state)
			id, err := Commit(f.place(""), []string{c.path}, []string{ledger}, "Run")
			if id != "" || err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %q and %v, want an error about %s", id, err, c.cause)
			}
			equal(t, "state", f.sh(state), before)
		})
	}
}

func TestCommitKeepsItsMessageAsItIs(t *testing.T) {
	f := newFixture(t, seed+"put src/a")
	const message = "--amend $(false)\n\n\n# kept  \nend"
	_, err := Commit(f.place(""), []string{"src/a"}, nil, message)
	must(t, err)
	equal(t, "message", f.sh("git log -1 --format=%B"), message)
}

func TestHookAltersTheCommit(t *testing.T) {
	for hook, cause := range map[string]string{"git rm -q --cached " + ledger: "without", "echo >made; git add made": "added"} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t, seed+"put src/a; put lib/b; put "+ledger+"; program .git/hooks/pre-commit '"+hook+"'")
			id, err := Commit(f.place(""), []string{"src/a"}, []string{ledger}, "Run")
			if id == "" || err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %q and %v, want an id and an error with %q", id, err, cause)
			}
			equal(t, "staged", f.sh("git diff --cached --name-only"), "")
		})
	}
}

func TestCommitOfMorePathsThanACommandLineHolds(t *testing.T) {
	f := newFixture(t, seed+"mkdir many; cd many; seq -f %0120.0f 20000 | xargs touch")
	_, err := Commit(f.place(""), strings.Fields(f.sh("find many -type f")), nil, "Run")
	must(t, err)
	equal(t, "files", f.sh("git ls-tree HEAD:many | wc -l"), "20000")
	equal(t, "status", f.sh("git status --porcelain"), "")
}
