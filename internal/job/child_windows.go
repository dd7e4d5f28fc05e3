package job

import (
	"os"
	"os/exec"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

// Signals are those that a run relays to its command.
var Signals = []os.Signal{os.Interrupt}

var terminate = os.Kill

// child is a command in a job object, which holds all that it starts.
type child struct {
	pid    int
	exited chan int
	object windows.Handle
}

func start(cmd *exec.Cmd, _ string) (*child, error) {
	object, err := newJobObject()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(object)
		return nil, err
	}
	// This fails for a command that has already ended.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(object, windows.Handle(process))
	})
	c := &child{pid: cmd.Process.Pid, exited: make(chan int, 1), object: object}
	go func() {
		// Unlike the command's own Wait, this does not wait for what it has left running to close its output.
		state, _ := cmd.Process.Wait()
		c.exited <- state.ExitCode()
	}()
	return c, nil
}

// newJobObject returns one whose processes are ended when it is closed, as it is if this process is killed.
func newJobObject() (windows.Handle, error) {
	object, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(object, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return object, err
}

// signal leaves an interrupt to the console, which gives it to the command as well.
func (c *child) signal(s os.Signal) {
	if s == os.Kill {
		_ = windows.TerminateJobObject(c.object, 1)
	}
}

// finish ends whatever the command left running.
func (c *child) finish() { _ = windows.CloseHandle(c.object) }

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
