package scope

import (
	"testing"
)

func TestScopePatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"src", "src/a/b", true}, {"src", "src-old/a", false}, {"src", `src\x`, false}, {"src", "SRC/a", false},
		{"src/**", "src/a/b", true}, {"src/*.go", "src/sub/a.go", false}, {"**/*.md", "README.md", true},
		{"app/[id]/**", "app/[id]/p", true}, {"app/[id]/**", "app/i/p", false}, {"[id].tsx", "i.tsx", false}, {"[id].tsx", "[id].tsx", true},
		{"log[0-9].txt", "log7.txt", true}, {"*.{js,ts}", "a.ts", true},
		{"caf\u00e9", "cafe\u0301/menu", true}, {"文档", "文档/a\nb", true}, {"src", "src/\xff", true},
		{".", "any/thing", true}, {".", "/etc/passwd", false}, {"**", "/etc/passwd", false}, {"/srv/out", "/srv/out/a", true},
	} {
		if got := Matches([]string{c.pattern}, c.path, false); got != c.want {
			t.Errorf("%q against %q: %v", c.pattern, c.path, got)
		}
	}
}

func TestWritesAreJudgedWhereTheyLand(t *testing.T) {
	f := &WriteScope{Root: "/tmp/x/repo", Allowed: []string{"src", ".claude"}, Protected: []string{".git/config", ".claude/settings.json"}, Scratch: "/tmp"}
	for _, c := range []struct {
		target Target
		want   Trespass
	}{
		{Target{Typed: "/tmp/x/repo/src/a", Real: "/tmp/x/repo/src/a"}, ""},
		{Target{Typed: "/tmp/x/repo/src/link", Real: "/tmp/x/repo/lib/a"}, OutOfScope},
		{Target{Typed: "/tmp/x/repo/src/link", Real: "/tmp/elsewhere"}, OutOfScope},
		{Target{Typed: "/tmp/scratch.txt", Real: "/tmp/scratch.txt"}, ""},
		{Target{Typed: "/tmp/link", Real: "/tmp/x/repo/lib/a"}, OutOfScope},
		{Target{Typed: "/tmp/x/worktree/a", Real: "/tmp/x/worktree/a"}, OutOfScope},
		{Target{Typed: "/tmp/x/repo/.GIT/Config", Real: "/tmp/x/repo/.GIT/Config"}, Protected},
		{Target{Typed: "/tmp/x/repo/.claude", Real: "/tmp/x/repo/.claude", Tree: true}, Protected},
		{Target{Typed: "/tmp/x", Real: "/tmp/x", Tree: true}, Protected},
	} {
		if got := f.JudgeTarget(c.target); got != c.want {
			t.Errorf("%+v: %q", c.target, got)
		}
	}
}

func TestOtherSpellingsOfTheRootAndOfTheTemporaryFolder(t *testing.T) {
	s := WriteScope{
		Root: "/Users/pat/Repo", Allowed: []string{"docs"}, Protected: []string{".git/hooks"},
		Scratch: "/var/folders/t", SystemScratch: "/private/tmp", FoldCase: true,
	}
	for path, want := range map[string]Trespass{
		"/users/pat/repo/docs/a": "", "/users/pat/repo/lib/a": OutOfScope, "/users/pat/repo/.git/hooks/a": Protected,
		"/users/pat/repository/docs/a": OutOfScope, "/private/tmp/a": "", "/var/folders/t/a": "",
	} {
		if got := s.JudgeTarget(Target{Typed: path, Real: path}); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
