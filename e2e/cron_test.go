package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/drill"
	claudecode "agent-guard/internal/harness/claudecode/drill"
)

// privateCron starts the daemon with one crontab. It runs in a mount namespace of its own, and hides the machine's
// crontabs and the running daemon's lock before it touches either.
const privateCron = `
for dir in /var/spool/cron /etc/cron.d /run; do mount -t tmpfs -o mode=755 scratch "$dir"; done
: >/run/empty
mount --bind /run/empty /etc/crontab
mkdir -m 700 /var/spool/cron/crontabs
crontab -u "$2" "$3"
exec timeout 300 "$1" -f`

func TestCronRunsThePrintedLine(t *testing.T) {
	b := newBox(t, inOrder(drill.Do(drill.Shell("echo from the agent >report.txt"))))
	cron, git := tool(t, "cron"), tool(t, "git")
	// Cron and the shell each give a meaning to some of these characters.
	const folder = "night's 100% work"
	command, err := json.Marshal(slices.Concat([]string{"claude"}, claudecode.ClientFlags, []string{"-p", "go"}))
	must(t, err)
	must(t, b.WriteFile(folder+"/.agent-guard.toml", "[jobs.nightly]\nschedule = \"* * * * *\"\ncommand = "+string(command)+"\n"))
	b.Work = filepath.Join(b.Root, folder)
	runGit := func(args ...string) string {
		output, err := b.Run(b.context(), git, args...)
		must(t, err)
		return output.Stdout
	}
	runGit("init")
	runGit("config", "user.name", "Test")
	runGit("config", "user.email", "test@example.com")
	runGit("add", ".")
	runGit("commit", "-m", "Declare the job")

	// A slot that passed between the setup and the daemon's start would rightly be missed.
	b.await("the first part of a minute", func() bool { return time.Now().Second() < 45 })
	line := strings.TrimSuffix(b.guard("job", "cron", "nightly"), "\n")
	lacks(t, line, "\n")
	slot := time.Now().Truncate(time.Minute).Add(time.Minute)
	stopCron := b.startCron(cron, line)
	time.Sleep(time.Until(slot))
	b.await("the run's commit", func() bool { return strings.Contains(runGit("log", "--format=%s"), "nightly") })
	stopCron()
	equal(t, "the committed report", runGit("show", "HEAD:report.txt"), "from the agent\n")

	// A slot is judged once its grace, here half a minute, has run out.
	time.Sleep(time.Until(slot.Add(31 * time.Second)))
	contains(t, b.guard("job", "check"), "nightly", "on time")
}

// startCron runs a line under Debian's cron, as this user. The daemon needs root.
func (b *box) startCron(cron, line string) (stop func()) {
	b.t.Helper()
	// The line itself must cope with cron's PATH and shell.
	settings := slices.DeleteFunc(b.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "PATH=") || strings.HasPrefix(setting, "SHELL=")
	})
	must(b.t, b.WriteFile("crontab", strings.Join(append(settings, `MAILTO=""`, line+` >>"$HOME/job.log" 2>&1`, ""), "\n")))
	me, err := user.Current()
	must(b.t, err)
	argv := []string{"unshare", "--mount", "--propagation", "private", "sh", "-euc", privateCron, "sh", cron, me.Username, filepath.Join(b.Root, "crontab")}
	if os.Getuid() != 0 {
		argv = append([]string{"sudo", "-n"}, argv...)
	}

	ctx, cancel := context.WithCancel(b.t.Context())
	var output strings.Builder
	daemon := exec.CommandContext(ctx, argv[0], argv[1:]...)
	daemon.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	daemon.Stdout, daemon.Stderr, daemon.WaitDelay = &output, &output, 3*time.Second
	daemon.Cancel = func() error { return daemon.Process.Signal(syscall.SIGTERM) }
	b.t.Cleanup(cancel)
	must(b.t, daemon.Start())
	b.t.Cleanup(func() {
		_ = daemon.Wait()
		if b.t.Failed() {
			log, _ := os.ReadFile(filepath.Join(b.Home, "job.log"))
			b.t.Logf("the line was %s\ncron printed %q\nthe job printed %q", line, output.String(), log)
		}
	})
	return cancel
}
