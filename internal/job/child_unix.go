//go:build unix

package job

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// Signals are those that a run relays to its command.
var Signals = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT}

const terminate = syscall.SIGTERM

// child is a command in a process group of its own.
type child struct {
	pid    int
	exited chan int
	// terminal is this process's terminal, if the command was given it.
	terminal *os.File
}

func start(cmd *exec.Cmd) (*child, error) {
	c := &child{exited: make(chan int, 1)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Where input or output is a pipe, the terminal stays with the other commands of the pipeline.
	output, _ := os.Stdout.Stat()
	outputIsNoPipe := output != nil && output.Mode()&os.ModeNamedPipe == 0
	if holdsTerminal(os.Stdin) && outputIsNoPipe {
		c.terminal = os.Stdin
		cmd.SysProcAttr.Foreground = true
		cmd.SysProcAttr.Ctty = int(os.Stdin.Fd())
	}
	adoptOrphans(cmd.SysProcAttr)
	started := make(chan error)
	go func() {
		// The command is signalled when the thread that started it ends, so that thread must last as long as it does.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if err == nil {
			c.pid = cmd.Process.Pid
		}
		started <- err
		if err == nil {
			c.exited <- c.wait()
		}
	}()
	err := <-started
	if err != nil {
		c.handTerminal(unix.Getpgrp())
	}
	return c, err
}

// holdsTerminal reports whether the file is a terminal with this process in its foreground.
func holdsTerminal(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

func (c *child) handTerminal(group int) {
	if c.terminal != nil {
		signal.Ignore(syscall.SIGTTOU)
		_ = unix.IoctlSetPointerInt(int(c.terminal.Fd()), unix.TIOCSPGRP, group)
	}
}

// wait reaps adopted orphans too, and returns the command's exit code as a shell would.
func (c *child) wait() int {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR) || err == nil && pid != c.pid:
			// Interrupted, or an orphan ended: wait again.
		case err != nil:
			return ExitGuardFailed
		case status.Stopped():
			c.suspended(status.StopSignal())
		case status.Signaled():
			return exitSignalBase + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// suspended gives a command that stopped for the terminal what it needs, and passes a Ctrl-Z on to the shell.
func (c *child) suspended(cause syscall.Signal) {
	if cause == syscall.SIGSTOP {
		return
	}
	if c.terminal == nil {
		terminal, err := os.Open("/dev/tty")
		if err != nil {
			return
		}
		c.terminal = terminal
	}
	if cause == syscall.SIGTSTP || !holdsTerminal(c.terminal) {
		_ = unix.Kill(os.Getpid(), syscall.SIGTSTP)
		// The stop takes effect a moment later, and this goes on once the shell has continued it.
		time.Sleep(100 * time.Millisecond)
	}
	if holdsTerminal(c.terminal) {
		c.handTerminal(c.pid)
	}
	_ = unix.Kill(-c.pid, syscall.SIGCONT)
}

// signal signals the command's whole group, and continues it in case it is stopped.
func (c *child) signal(s os.Signal) {
	number, _ := s.(syscall.Signal)
	_ = unix.Kill(-c.pid, number)
	_ = unix.Kill(-c.pid, syscall.SIGCONT)
}

// finish ends whatever the command left running, and takes the terminal back.
func (c *child) finish() {
	c.endSurvivors()
	if c.terminal != nil {
		if group, _ := unix.IoctlGetInt(int(c.terminal.Fd()), unix.TIOCGPGRP); group == c.pid {
			c.handTerminal(unix.Getpgrp())
		}
	}
}

// endSurvivors asks what is left of the command to end, and kills it once survivorGrace has passed.
func (c *child) endSurvivors() {
	asked := map[guard.Process]bool{}
	for began := time.Now(); time.Since(began) < survivorGrace+grace; time.Sleep(5 * time.Millisecond) {
		reapEnded()
		survivors := slices.DeleteFunc(proc.All(), func(p proc.Info) bool {
			return p.Group != c.pid && p.Parent != os.Getpid()
		})
		if len(survivors) == 0 {
			return
		}
		for _, p := range survivors {
			if time.Since(began) > survivorGrace {
				_ = unix.Kill(p.PID, syscall.SIGKILL)
			} else if !asked[p.Process] {
				asked[p.Process] = true
				_ = unix.Kill(p.PID, terminate)
			}
		}
	}
}

// reapEnded collects the children that have ended, without waiting for the others.
func reapEnded() {
	for {
		if pid, _ := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}

// groupGone reports whether the group that the process led is known to have no member left.
func groupGone(leader guard.Process) bool {
	if !proc.Gone(leader) {
		return false
	}
	// An id is not given out again while a group has it.
	if _, reused := proc.Find(leader.PID); reused {
		return true
	}
	return !slices.ContainsFunc(proc.All(), func(p proc.Info) bool {
		return p.Group == leader.PID && p.Started >= leader.Started
	})
}

func killGroup(group int) { _ = unix.Kill(-group, syscall.SIGKILL) }

// syncDir makes a new file's name last through a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
