//go:build unix

package job

import (
	"cmp"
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
	// terminal is set if the command was handed the one that this process had.
	terminal *os.File
}

func start(cmd *exec.Cmd) (*child, error) {
	c := &child{exited: make(chan int, 1)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Where input or output is a pipe, the terminal stays with the other commands of the pipeline.
	output, _ := os.Stdout.Stat()
	if holdsTerminal(os.Stdin) && output != nil && output.Mode()&os.ModeNamedPipe == 0 {
		c.terminal, cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = os.Stdin, true, int(os.Stdin.Fd())
	}
	adoptOrphans(cmd.SysProcAttr)
	started := make(chan error)
	go func() {
		// The signal for a parent's death is sent when the thread that forked ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if err == nil {
			c.pid = cmd.Process.Pid
		}
		if started <- err; err == nil {
			c.exited <- c.wait()
		}
	}()
	err := <-started
	if err != nil {
		c.handTerminal(unix.Getpgrp())
	}
	return c, err
}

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
		if c.terminal, _ = os.Open("/dev/tty"); c.terminal == nil {
			return
		}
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

func (c *child) signal(s os.Signal) {
	number, _ := s.(syscall.Signal)
	_ = unix.Kill(-c.pid, number)
	_ = unix.Kill(-c.pid, syscall.SIGCONT)
}

// finish ends whatever the command left running, and takes the terminal back.
func (c *child) finish() {
	told := map[guard.Process]bool{}
	for began := time.Now(); time.Since(began) < survivorGrace+grace; time.Sleep(5 * time.Millisecond) {
		for pid := 1; pid > 0; {
			pid, _ = unix.Wait4(-1, nil, unix.WNOHANG, nil)
		}
		survivors := slices.DeleteFunc(proc.All(), func(p proc.Info) bool { return p.Group != c.pid && p.Parent != os.Getpid() })
		if len(survivors) == 0 {
			break
		}
		for _, p := range survivors {
			if time.Since(began) > survivorGrace {
				_ = unix.Kill(p.PID, syscall.SIGKILL)
			} else if !told[p.Process] {
				told[p.Process] = true
				_ = unix.Kill(p.PID, terminate)
			}
		}
	}
	if c.terminal != nil {
		if group, _ := unix.IoctlGetInt(int(c.terminal.Fd()), unix.TIOCGPGRP); group == c.pid {
			c.handTerminal(unix.Getpgrp())
		}
	}
}

// groupLives reports whether anything is left of the group that the process led.
func groupLives(leader guard.Process) bool {
	if now, exists := proc.Find(leader.PID); exists {
		return now == leader
	}
	return slices.ContainsFunc(proc.All(), func(p proc.Info) bool { return p.Group == leader.PID && p.Started >= leader.Started })
}

func killGroup(group int) { _ = unix.Kill(-group, syscall.SIGKILL) }

// syncDir makes a new file's name last through a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}
