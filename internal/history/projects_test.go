package history

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWorktreesCountWithTheirRepository(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	git := func(line string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields("-c user.name=t -c user.email=t@example.com "+line)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", line, out)
		}
	}
	git("init .")
	git("init app")
	git("-C app commit --allow-empty -m first")
	git("clone --bare app bare.git")
	git("-C bare.git worktree add ../of-bare")
	for _, name := range []string{"live", "deleted", "opencode/worktree/4b1d/live"} {
		git("-C app worktree add --detach ../" + name)
	}
	if err := os.RemoveAll(filepath.Join(home, "deleted")); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"app": "app", "app/src": "app", "live": "app", "deleted/src": "app", "of-bare": "bare.git",
		"app.worktrees/x": "app", ".codex/worktrees/a1b2/app": "app", "conductor/workspaces/app/oslo": "app",
		"opencode/worktree/4b1d/live": "app", "opencode/worktree/4b1d/gone": "app",
		".local/share/agent-guard/worktrees/app-0a1b2c/nightly": "app",
		"pruned": "app", "gone": "gone", "gone/.claude/worktrees/x": "gone", "gone/.worktrees/y/src": "gone",
		".codex/worktrees/a1b2/lost": ".codex/worktrees/a1b2/lost", ".codex/worktrees/c3d4/lost": ".codex/worktrees/a1b2/lost",
		"notes": "notes", "app-2": "app-2", "": "",
	}
	for i := range 50 {
		want[fmt.Sprint("app/.claude/worktrees/", i)] = "app"
	}
	remotes := map[string]string{"live": "git@example.com:Team/app.git", "pruned": "team/app", "app-2": "https://example.com/else/app"}
	var logs []*Log
	for folder := range want {
		log := logOf("h", folder)
		log.Project, log.Remote = filepath.Join(home, folder), remotes[folder]
		log.pay(0, 1)
		logs = append(logs, log)
	}
	h := historyOf(logs...)
	for folder, project := range want {
		expect(t, folder, h.Project(folder), filepath.Join(home, project))
	}
	expect(t, "projects", len(h.Groups("project", time.UTC)), "7")
}
