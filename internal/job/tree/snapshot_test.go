//go:build unix

package tree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSubfolderThroughALink(t *testing.T) {
	f := newFixture(t, seed+"ln -s repo/src ../link")
	equal(t, "place", f.place("../link"), Place{Root: f.root, CommonDir: f.root + "/.git"})
	snapshot := f.take("../link", nil)
	equal(t, "starting head", snapshot.Head, f.sh("git rev-parse HEAD"))
	head := f.sh("put lib/b; save; git rev-parse HEAD")
	report := f.compare(snapshot, nil)
	equal(t, "report", summary(report), "modified lib/b")
	equal(t, "head", report.Head, head)
}

func TestLinkedWorkTree(t *testing.T) {
	f := newFixture(t, seed+"git worktree add -q ../linked")
	equal(t, "place", f.place("../linked"), Place{Root: f.top + "/linked", CommonDir: f.root + "/.git"})
	snapshot := f.take("../linked", nil)
	f.sh("put lib/c; save; program .git/hooks/x true; cd ../linked; put lib/b; save")
	equal(t, "report", summary(f.compare(snapshot, nil)), "added .git/hooks/x, modified lib/b, HOOKS")
}

func TestInheritedGitDir(t *testing.T) {
	f := newFixture(t, seed+"git init -q ../other")
	head := f.sh("git rev-parse HEAD")
	t.Setenv("GIT_DIR", f.top+"/other/.git")
	t.Setenv("GIT_WORK_TREE", f.top+"/other")
	t.Setenv("GIT_INDEX_FILE", f.top+"/other/.git/index")
	snapshot := f.take("", nil)
	f.sh("put lib/b")
	equal(t, "head", snapshot.Head, head)
	equal(t, "report", summary(f.compare(snapshot, nil)), "modified lib/b +")
}

func TestGitRefusesOrIsMissing(t *testing.T) {
	for variable, cause := range map[string]string{"GIT_TEST_ASSUME_DIFFERENT_OWNER": "dubious ownership", "PATH": "not found"} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t, seed)
			t.Setenv(variable, "1")
			snapshot := f.take("src", nil)
			must(t, os.Remove(f.root+"/lib/b"))
			report := f.compare(snapshot, nil)
			equal(t, "report", summary(report), "deleted lib/b, UNKNOWN")
			equal(t, report.Unknown, strings.Contains(report.Unknown, cause), true)
		})
	}
}

func TestSkip(t *testing.T) {
	skip := func(path string) bool { return path == "lib" || path == "out" || strings.HasPrefix(path, ".git") }
	f := newFixture(t, seed)
	snapshot := f.take("", skip)
	f.sh("put lib/b; put out/x; save; put .env; git config a.b c")
	equal(t, "report", summary(f.compare(snapshot, skip)), "added .env, modified .git/config, CONFIG")
}

func TestOutwardLinks(t *testing.T) {
	f := newFixture(t, seed+`ln -s .. up; ln -s up chain; ln -s ../gone dangling; ln -s lib inward; ln -s gone missing
		ln -s "$PWD/lib" absolute; mkdir node_modules; ln -s "$TOP" node_modules/out; ln -s "$TOP" .env`)
	equal(t, "links", strings.Join(f.take("", nil).OutwardLinks, " "), ".env chain dangling up")
}

func TestLookingWritesNothing(t *testing.T) {
	const fingerprint = "find .git -type f -exec cksum {} + | sort"
	f := newFixture(t, seed)
	snapshot := f.take("", nil)
	before := f.sh("put lib/c; save; put secret; touch lib/b .git/index.lock; " + fingerprint)
	f.take("", nil)
	f.compare(snapshot, nil)
	equal(t, "git folder", f.sh(fingerprint), before)
}

func TestFilesThatVanish(t *testing.T) {
	f := newFixture(t, "put gone; put folder/x; put kept")
	// The walk asks about a path between listing it and reading it.
	snapshot := f.take("", func(path string) bool {
		return path != "kept" && os.RemoveAll(filepath.Join(f.root, path)) != nil
	})
	equal(t, "report", summary(f.compare(snapshot, nil)), "")
}

func TestSavedFile(t *testing.T) {
	f := newFixture(t, seed+"put ../snapshot")
	f.take("", nil)
	path := f.top + "/snapshot"
	info, err := os.Stat(path)
	must(t, err)
	equal(t, "permissions", info.Mode().Perm(), 0o600)
	data, err := os.ReadFile(path)
	must(t, err)
	for cause, content := range map[string]string{"damaged": string(data[:len(data)/2]), "format": "agent-guard snapshot 0\n"} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %s", err, cause)
		}
	}
}
