//go:build unix

package job

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/sys/proc"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sleeper starts a process that leads a group of its own. Its end returns the first signal that it got.
func sleeper(t *testing.T) (p guard.Process, end func() syscall.Signal) {
	t.Helper()
	cmd := exec.Command("sleep", "60")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	end = func() syscall.Signal {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()
	}
	t.Cleanup(func() { end() })
	p, ok := proc.Find(cmd.Process.Pid)
	if !ok {
		t.Fatal("the process cannot be seen")
	}
	return p, end
}

func endedProcess(t *testing.T) guard.Process {
	p, end := sleeper(t)
	end()
	return p
}

// inContainer is a process with the same id and start in another pid namespace.
func inContainer(p guard.Process) guard.Process {
	p.Namespace++
	return p
}

// withoutNamespace is a process as older ledgers have it.
func withoutNamespace(p guard.Process) guard.Process {
	p.Namespace = 0
	return p
}

func TestWhenAnOpenRunHasCrashed(t *testing.T) {
	alive, _ := sleeper(t)
	gone := endedProcess(t)
	reused := alive
	reused.Started--
	deadline := time.Now()
	moments := [3]time.Time{deadline.Add(-time.Second), deadline, deadline.Add(unseenWrapperGrace)}
	for name, c := range map[string]struct {
		wrapper, group *guard.Process
		// want is the answer before the deadline, at it, and well after it.
		want [3]bool
	}{
		"an agent's own run":      {nil, nil, [3]bool{false, true, true}},
		"a live wrapper":          {&alive, &gone, [3]bool{false, false, false}},
		"no command yet":          {&gone, nil, [3]bool{true, true, true}},
		"all gone":                {&gone, &gone, [3]bool{true, true, true}},
		"ids used again":          {&reused, &reused, [3]bool{true, true, true}},
		"a surviving command":     {&gone, &alive, [3]bool{false, true, true}},
		"an older ledger's":       {new(withoutNamespace(gone)), new(withoutNamespace(alive)), [3]bool{false, true, true}},
		"a command out of sight":  {&gone, new(inContainer(gone)), [3]bool{false, true, true}},
		"in a container":          {new(inContainer(gone)), new(inContainer(gone)), [3]bool{false, false, true}},
		"there, with an id taken": {new(inContainer(alive)), nil, [3]bool{false, false, true}},
	} {
		r := Run{Outcome: Running, deadline: deadline, wrapper: c.wrapper, group: c.group}
		for i, now := range moments {
			if got := r.crashed(now); got != c.want[i] {
				t.Errorf("%s, %s after the deadline: crashed is %t", name, now.Sub(deadline), got)
			}
		}
	}
}

func openWorkspace(t *testing.T, dir string) (*Workspace, *Spec) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	w, err := Open(dir)
	must(t, err)
	s, err := w.Job("nightly")
	must(t, err)
	s.Command = []string{"true"}
	return w, s
}

// beginWith leaves a run open, as if these processes were its wrapper and its command.
func beginWith(t *testing.T, w *Workspace, s *Spec, wrapper, command guard.Process) {
	t.Helper()
	l, err := w.Begin(s, Options{Wrapper: &wrapper})
	must(t, err)
	must(t, ledger.Append(l.Ledger, w.Now(), ledger.Row{Type: ledger.Spawn, Process: &command}))
}

// closeLongAfter closes the job's only run well after its deadline, and returns it.
func closeLongAfter(t *testing.T, w *Workspace, s *Spec) *Run {
	t.Helper()
	w.Now = func() time.Time { return time.Now().Add(s.Timeout + time.Hour) }
	must(t, w.SetUp(s))
	runs, _, err := w.Log(s, 10)
	must(t, err)
	if len(runs) != 1 || runs[0].Outcome != Crashed {
		t.Fatalf("want one crashed run, got %+v", runs)
	}
	return runs[0]
}

func TestRunInAContainerHoldsTheJobAndItsIDsAreNeverSignalledHere(t *testing.T) {
	w, s := openWorkspace(t, t.TempDir())
	bystander, end := sleeper(t)
	beginWith(t, w, s, inContainer(endedProcess(t)), inContainer(bystander))

	w.Now = func() time.Time { return time.Now().Add(time.Minute) }
	_, err := w.Begin(s, Options{})
	if halt, _ := errors.AsType[*Halt](err); rule(halt) != "overlap" {
		t.Fatalf("a second run began beside the container's: %v", err)
	}
	closeLongAfter(t, w, s)
	if got := end(); got != syscall.SIGTERM {
		t.Errorf("the process that has the same id here got %v", got)
	}
}

func TestOverdueCommandOfAKilledWrapperIsKilled(t *testing.T) {
	w, s := openWorkspace(t, t.TempDir())
	command, end := sleeper(t)
	beginWith(t, w, s, endedProcess(t), command)
	closeLongAfter(t, w, s)
	if got := end(); got != syscall.SIGKILL {
		t.Errorf("the command ended by %v", got)
	}
}

func TestCrashedRunIsClosedWhereTheRepositoryHasAnotherPath(t *testing.T) {
	there := filepath.Join(t.TempDir(), "there")
	must(t, exec.Command("git", "init", "-q", there).Run())
	must(t, os.WriteFile(filepath.Join(there, "a"), nil, 0o600))
	w, s := openWorkspace(t, there)
	gone := inContainer(endedProcess(t))
	beginWith(t, w, s, gone, gone)

	here := filepath.Join(t.TempDir(), "here")
	must(t, os.Rename(there, here))
	w, s = openWorkspace(t, here)
	r := closeLongAfter(t, w, s)
	if !slices.Equal(r.Alarms, []string{"unchecked"}) || len(r.Changes) > 0 {
		t.Errorf("alarms %q, changes %+v", r.Alarms, r.Changes)
	}
}
