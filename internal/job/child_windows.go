package job

import (
	"os"
	"os/exec"
	"strconv"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// Signals are those that a run relays to its command.
var Signals = []os.Signal{os.Interrupt}

var terminate = os.Kill

// child is a command. Windows has no process groups, so what outlives it is not ended.
type child struct {
	pid    int
	exited chan int
}

func start(cmd *exec.Cmd, _ string) (*child, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{pid: cmd.Process.Pid, exited: make(chan int, 1)}
	go func() {
		_ = cmd.Wait()
		c.exited <- cmd.ProcessState.ExitCode()
	}()
	return c, nil
}

// signal leaves an interrupt to the console, which gives it to the command as well.
func (c *child) signal(s os.Signal) {
	if s == os.Kill {
		kill(c.pid)
	}
}

func (c *child) finish() {}

// survivors returns the command, if it still runs.
func survivors(_ string, leader *guard.Process) []int {
	if leader == nil || !proc.Alive(*leader) {
		return nil
	}
	return []int{leader.PID}
}

// kill ends a process with its descendants.
func kill(leader int) {
	_ = exec.Command("taskkill", "/F", "/T", "/PID", strconv.Itoa(leader)).Run()
}

// syncDir does nothing: Windows cannot sync a folder.
func syncDir(string) error { return nil }
