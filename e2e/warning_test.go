package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent-guard/internal/drill"
)

const unguardedWarning = "agent-guard: the guard is not answering, so this session is unguarded"

// A stderrKind returns the file to give a client, and a function that reads all of it once the client has exited.
type stderrKind func(b *box) (file *os.File, read func() string)

// socketStderr is what Node and journald give a child.
func socketStderr(b *box) (*os.File, func() string) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(b.t, err)
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "theirs"), readAndClose(b, os.NewFile(uintptr(ends[1]), "ours"))
}

func pipeStderr(b *box) (*os.File, func() string) {
	ours, theirs, err := os.Pipe()
	must(b.t, err)
	return theirs, readAndClose(b, ours)
}

func fileStderr(b *box) (*os.File, func() string) {
	theirs, err := os.Create(filepath.Join(b.Root, "stderr"))
	must(b.t, err)
	ours, err := os.Open(theirs.Name())
	must(b.t, err)
	return theirs, readAndClose(b, ours)
}

func readAndClose(b *box, file *os.File) func() string {
	return func() string {
		text, err := io.ReadAll(file)
		must(b.t, err)
		must(b.t, file.Close())
		return string(text)
	}
}

// startWithStderr starts a headless client. The function that it returns waits for the exit.
func (b *box) startWithStderr(kind stderrKind, flags ...string) (*exec.Cmd, func() (drill.Output, error)) {
	file, read := kind(b)
	var stdout strings.Builder
	client := b.Command(b.context(), "claude", b.Stage.Headless("go", flags...)...)
	client.Stdout = &stdout
	client.Stderr = file
	must(b.t, client.Start())
	must(b.t, file.Close())
	return client, func() (drill.Output, error) {
		err := client.Wait()
		return drill.Output{Stdout: stdout.String(), Stderr: read()}, err
	}
}

func (b *box) headlessWithStderr(kind stderrKind, flags ...string) drill.Output {
	b.t.Helper()
	_, wait := b.startWithStderr(kind, flags...)
	output, err := wait()
	must(b.t, err)
	return output
}

// checkWarned runs a client that has no guard in one output format.
func (b *box) checkWarned(kind stderrKind, format string) {
	b.t.Helper()
	output := b.headlessWithStderr(kind, "--output-format", format)
	equal(b.t, "warnings in "+output.Stderr, strings.Count(output.Stderr, unguardedWarning), 1)
	lacks(b.t, output.Stdout, "unguarded")
	lacks(b.t, b.modelRead(), "unguarded")
	if format == "text" {
		equal(b.t, "the answer", output.Stdout, "Done.\n")
		return
	}
	var result struct{ Result string }
	must(b.t, json.Unmarshal([]byte(output.Stdout), &result))
	equal(b.t, "the answer", result.Result, "Done.")
}

// replaceProgram puts a shell script on the sandbox's PATH.
func (b *box) replaceProgram(name, script string) {
	must(b.t, os.RemoveAll(b.Bin(name)))
	must(b.t, os.WriteFile(b.Bin(name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func boxWithoutBinary(t *testing.T, client string, script drill.Script) *box {
	b := newBoxFor(t, client, script)
	must(t, os.Remove(b.Bin("agent-guard")))
	return b
}

func TestWarningReachesEveryKindOfStderr(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		for name, kind := range map[string]stderrKind{"socket": socketStderr, "pipe": pipeStderr, "file": fileStderr} {
			t.Run(name, func(t *testing.T) {
				b := boxWithoutBinary(t, client, inOrder(failing(1)...))
				b.checkWarned(kind, "text")
				b.checkWarned(kind, "json")
			})
		}
	})
}

func TestWarningsOutliveLaterWritesToTheSameLog(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := boxWithoutBinary(t, client, inOrder())
		const later = "and a later command wrote this line, which is long enough to cover the start of the warning"
		for file, redirect := range map[string]string{"written": ">", "appended": ">>"} {
			b.sh(fmt.Sprintf("{ %s; echo %s; } %s%s 2>&1", b.HeadlessLine("go"), later, redirect, file))
			contains(t, b.read(file), unguardedWarning, "Done.", later)
		}
		lacks(t, b.read("appended"), "SessionEnd")
	})
}

func TestWarningReachesATerminalAtOnce(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := boxWithoutBinary(t, client, inOrder(drill.Do(waitForRelease())))
		defer b.release()
		b.inTerminal(append([]string{b.Bin("claude")}, b.Stage.Headless("go")...)...).see(unguardedWarning)
	})
}

func TestWarningIsInTheStreamOfJSON(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := boxWithoutBinary(t, client, inOrder())
		stream := b.headlessWithStderr(socketStderr, "--output-format", "stream-json", "--verbose").Stdout
		contains(t, stream, `"subtype":"ui_log"`, "this session is unguarded")
		for line := range strings.Lines(stream) {
			equal(t, "valid JSON in "+line, json.Valid([]byte(line)), true)
		}
	})
}

// The client itself cannot start on Linux without /proc. So the mod's shell is one that finds no /proc and no
// terminal, as under cron on macOS, or one that cannot be run, as on Windows.
func TestWarningNeedsNoProcAndNoShell(t *testing.T) {
	shells := map[string]string{
		"no proc":  `exec setsid -w /bin/sh -c "$(printf %s "$2" | sed s,/proc/,/no-proc/,g)" "$3" "$4" "$5"`,
		"no shell": "exit 127",
	}
	bothClients(t, func(t *testing.T, client string) {
		for name, script := range shells {
			t.Run(name, func(t *testing.T) {
				b := boxWithoutBinary(t, client, inOrder())
				b.replaceProgram("sh", fmt.Sprintf("touch %q/used; %s", b.Work, script))
				b.checkWarned(pipeStderr, "json")
				_, err := os.Stat(filepath.Join(b.Work, "used"))
				must(t, err)
			})
		}
	})
}

func TestWarningOfAHungBinaryReachesASocket(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder())
		b.replaceProgram("agent-guard", "exec sleep 30")
		b.checkWarned(socketStderr, "json")
	})
}

func TestWarningReachesASocketWhenTheClientIsKilledGently(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := boxWithoutBinary(t, client, inOrder(drill.Do(waitForRelease())))
		defer b.release()
		cmd, wait := b.startWithStderr(socketStderr, "--output-format", "json")
		b.await("a request", func() bool { return b.steps(false) > 0 })
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		output, _ := wait()
		contains(t, output.Stderr, unguardedWarning)
	})
}

func TestHowToLiftReachesASocketAndNeverTheModel(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder(drill.Do(drill.Agent("Work"))), "DEPTH_MAX=0")
		const howToLift = "agent-guard allow"
		output := b.headlessWithStderr(socketStderr, "--output-format", "json")
		contains(t, output.Stderr, howToLift)
		equal(t, "valid JSON", json.Valid([]byte(output.Stdout)), true)
		b.headless("again", "--continue")
		contains(t, b.modelRead(), "agent-guard: refused")
		lacks(t, b.modelRead(), howToLift)
	})
}

func TestNothingIsPrintedOnASocketWhenThereIsNothingToTell(t *testing.T) {
	bothClients(t, func(t *testing.T, client string) {
		b := newBoxFor(t, client, inOrder(failing(1)...))
		equal(t, "standard error", b.headlessWithStderr(socketStderr).Stderr, "")
	})
}
