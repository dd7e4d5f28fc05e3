package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/job/ledger"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
)

const (
	// grace is how long a command gets to end after a signal or its time-out.
	grace = 10 * time.Second
	// survivorGrace is how long the processes that it left behind get.
	survivorGrace = 2 * time.Second
)

// Execute runs the job's command to its end, relaying signals. Nothing that it started is left when it returns.
func (l *Live) Execute(signals <-chan os.Signal) Exit {
	pinged := make(chan struct{})
	go func() {
		ping(l.Spec.Ping, pingStart, l.w.Warn)
		close(pinged)
	}()
	defer func() { <-pinged }()

	cmd := exec.Command(l.Spec.Command[0], l.Spec.Command[1:]...)
	cmd.Dir = l.Spec.WorkDir
	cmd.Stdin = os.Stdin
	cmd.Env = slices.Concat(cmd.Environ(), l.variables, []string{config.RunVariable + "=" + l.File()})
	output := recordOutput(cmd)
	exit := l.runToEnd(cmd, signals)
	exit.output = output.finish(signals, max(grace, time.Until(l.Deadline)))
	return exit
}

func (l *Live) runToEnd(cmd *exec.Cmd, signals <-chan os.Signal) Exit {
	c, err := start(cmd, l.ID)
	if err != nil {
		// The reason takes the place of the command's output.
		_, _ = fmt.Fprintln(cmd.Stderr, "agent-guard: "+textfile.Plain(err.Error()))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return Exit{Code: exitNotFound}
		}
		return Exit{Code: exitCannotRun}
	}
	defer c.finish()
	if leader, ok := proc.Find(c.pid); ok {
		if err := ledger.Append(l.Ledger, l.w.Now(), ledger.Row{Type: ledger.Spawn, Process: &leader}); err != nil {
			l.w.Warn("%v", err)
		}
	}
	return c.supervise(l.Spec.Timeout, signals)
}

// supervise waits for the command to end. It relays signals, and kills a command that outlasts its grace.
func (c *child) supervise(limit time.Duration, signals <-chan os.Signal) Exit {
	// A timer stands still while a laptop sleeps, so the sleep does not use up the time-out.
	timeout := time.After(limit)
	var kill <-chan time.Time
	timedOut := false
	for {
		select {
		case code := <-c.exited:
			if timedOut {
				return Exit{Code: ExitTimedOut, Outcome: TimedOut}
			}
			return Exit{Code: code}
		case <-timeout:
			timedOut = true
			kill = time.After(grace)
			c.signal(terminate)
		case received := <-signals:
			c.signal(received)
			if kill == nil {
				kill = time.After(grace)
			}
		case <-kill:
			c.signal(os.Kill)
		}
	}
}
