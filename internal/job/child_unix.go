//go:build unix

package job

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/sys/platform"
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
	run      string
	// self is this process, and strangers is the groups of itself and of the children that it was born with, such as
	// the reader of a shell's >(...).
	self      guard.Process
	strangers []int
	lineage   lineage
}

func start(cmd *exec.Cmd, run string) (*child, error) {
	c := &child{exited: make(chan int, 1), run: run, strangers: []int{unix.Getpgrp()}}
	c.self, _ = proc.Find(os.Getpid())
	for _, p := range proc.All() {
		if p.Parent == c.self.PID {
			c.strangers = append(c.strangers, p.Group)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Where input or output is a pipe, the terminal stays with the other commands of the pipeline.
	output, _ := os.Stdout.Stat()
	outputIsNoPipe := output != nil && output.Mode()&os.ModeNamedPipe == 0
	if holdsTerminal(os.Stdin) && outputIsNoPipe {
		c.terminal = os.Stdin
		cmd.SysProcAttr.Foreground = true
		cmd.SysProcAttr.Ctty = int(os.Stdin.Fd())
	}
	if platform.Name != platform.MacOS {
		adoptOrphans(cmd.SysProcAttr)
	}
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
			c.exited <- c.waitAndFollow()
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

// waitAndFollow is wait. On macOS, where orphans go to launchd, it notes the command's descendants meanwhile.
func (c *child) waitAndFollow() int {
	c.lineage.groups = map[int]bool{c.pid: true}
	if platform.Name == platform.MacOS {
		defer c.lineage.follow(c.strangers)()
	}
	return c.wait()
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
		all := proc.All()
		c.lineage.update(all, c.strangers)
		left := slices.DeleteFunc(all, func(p proc.Info) bool { return !c.started(p) })
		if len(left) == 0 {
			return
		}
		for _, p := range left {
			if time.Since(began) > survivorGrace {
				kill(p.PID)
			} else if !asked[p.Process] {
				asked[p.Process] = true
				_ = unix.Kill(p.PID, terminate)
			}
		}
	}
}

// started reports whether a process comes from the command: it descends from it, has its mark, or is an orphan of its.
func (c *child) started(p proc.Info) bool {
	isOrphan := p.Parent == c.self.PID && !slices.Contains(c.strangers, p.Group)
	isDescendant := p.Group == c.pid || c.lineage.members[p.Process]
	return isDescendant || isOrphan || p.Started >= c.self.Started && hasMark(p.PID, c.run)
}

// reapEnded collects the children that have ended, without waiting for the others.
func reapEnded() {
	for {
		if pid, _ := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}

// survivors returns the processes of a run's command: those in the group that it led, and those that have the run's
// mark. An id from another namespace may be that of any process here, so such a group has none.
func survivors(run string, leader *guard.Process) (pids []int) {
	group := -1
	if leader != nil {
		// An id is not given out again while a group has it.
		_, taken := proc.Find(leader.PID)
		if proc.Alive(*leader) || proc.Gone(*leader) && !taken {
			group = leader.PID
		}
	}
	for _, p := range proc.All() {
		inGroup := p.Group == group && p.Started >= leader.Started
		if p.PID != os.Getpid() && (inGroup || hasMark(p.PID, run)) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// hasMark reports whether a process inherited the variable that names the run's file.
func hasMark(pid int, run string) bool {
	return strings.HasSuffix(proc.Variable(pid, config.RunVariable), "/"+run+"/"+runFile)
}

func kill(pid int) { _ = unix.Kill(pid, syscall.SIGKILL) }

// syncDir makes a new file's name last through a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
