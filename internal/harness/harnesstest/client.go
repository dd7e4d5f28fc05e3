package harnesstest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/tidwall/gjson"
)

// Sandbox stands in a tape for the folder that holds the home.
const Sandbox = "/sandbox"

// timeout bounds the play of a tape. It is long because a busy machine is no failure.
const timeout = 2 * time.Minute

// client plays a tape. It works in the script's folder, with the script's environment.
type client struct {
	root   string
	clock  *clock
	played strings.Builder

	transcript string
	hooksRun   int
	waiting    []*process
	interrupts chan os.Signal
	// streams keeps its terminal open.
	streams []*os.File

	bridge  *process
	events  io.WriteCloser
	replies *bufio.Scanner
}

// process is a run of the guard.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan error
}

func standIn(tape string) error {
	time.AfterFunc(timeout, func() { panic("the tape did not end in time") })
	text, err := os.ReadFile(tape)
	if err != nil {
		return err
	}
	c := &client{root: filepath.Dir(os.Getenv("HOME")), clock: loadClock(), interrupts: make(chan os.Signal, 1)}
	signal.Notify(c.interrupts, os.Interrupt)
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if err := c.play(strings.TrimSuffix(line, "\n")); err != nil {
			return fmt.Errorf("%s:%d: %w", filepath.Base(tape), number, err)
		}
	}
	c.noteInterrupt()
	c.closeBridge()
	return errors.Join(c.clock.save(), os.WriteFile("played", []byte(c.played.String()), 0o600))
}

func (c *client) play(line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	if verb == "<" {
		return nil
	}
	if verb != "interrupted" {
		c.noteInterrupt()
	}
	fmt.Fprintln(&c.played, line)
	if verb == "at" {
		return c.clock.reach(rest)
	}
	return c.step(verb, strings.ReplaceAll(c.clock.shift(rest), Sandbox+"/", c.root+"/"))
}

func (c *client) step(verb, text string) error {
	switch verb {
	case "client", "#", "":
		return nil
	case "env":
		name, value, _ := strings.Cut(text, "=")
		return os.Setenv(name, value)
	case "terminal":
		return c.openTerminal()
	case "file":
		c.transcript = text
		return nil
	case "+":
		return writeFile(c.transcript, os.O_APPEND, text+"\n")
	case "write":
		path, content, _ := strings.Cut(text, " ")
		return writeFile(path, os.O_TRUNC, content)
	case "hook":
		c.takeAnswer(c.startHook(text))
		return nil
	case "queue":
		return c.queue(text)
	case "await":
		return c.await()
	case "bridge":
		return c.openBridge(text)
	case "send":
		return c.send(text)
	case "status":
		lines, err := status()
		c.answer(strings.Join(lines, "\n"))
		return err
	case "sessions":
		state, err := report("status")
		c.answer(strings.Join(sessions(state), "\n"))
		return err
	case "interrupted":
		return c.awaitInterrupt()
	}
	return fmt.Errorf("%q is not a step", verb)
}

// openTerminal puts the client's input and output on a terminal. A file that is opened gets the lowest free number.
func (c *client) openTerminal() error {
	master, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	c.streams = []*os.File{master, terminal}
	for _, stream := range []*os.File{os.Stdin, os.Stdout} {
		_ = stream.Close()
		reopened, err := os.OpenFile(terminal.Name(), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		c.streams = append(c.streams, reopened)
	}
	return nil
}

func writeFile(path string, flag int, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (c *client) answer(text string) {
	c.played.WriteString(Answer(strings.ReplaceAll(text, c.root, Sandbox)))
}

func newProcess(binary string, args ...string) *process {
	p := &process{Cmd: exec.Command(binary, args...), ended: make(chan error, 1)}
	p.Stderr = &p.stderr
	return p
}

// startHook takes the hook's arguments, followed by its payload.
func (c *client) startHook(text string) *process {
	binary := os.Getenv("GUARD")
	upgradeAfter, _ := strconv.Atoi(os.Getenv(upgradeVariable))
	if earlier := os.Getenv(releasedVariable); earlier != "" && c.hooksRun < upgradeAfter {
		binary = earlier
	}
	c.hooksRun++
	args, payload, _ := strings.Cut(text, " {")
	hook := newProcess(binary, strings.Fields("hook "+args)...)
	hook.Stdin = strings.NewReader("{" + payload)
	hook.Stdout = &hook.stdout
	go func() { hook.ended <- hook.Run() }()
	return hook
}

// takeAnswer waits for a process to end. Anything on its standard error, and any failure, shows as an answer too.
func (c *client) takeAnswer(p *process) {
	err := <-p.ended
	c.answer(p.stdout.String())
	c.answer(p.stderr.String())
	if err != nil {
		c.answer(err.Error())
	}
}

// queue starts a hook, and goes on once the guard shows an agent in its queue.
func (c *client) queue(text string) error {
	const look = 50 * time.Millisecond
	hook := c.startHook(text)
	c.waiting = append(c.waiting, hook)
	for {
		time.Sleep(look)
		lines, err := status()
		if err != nil {
			return err
		}
		if len(hook.ended) > 0 {
			return fmt.Errorf("the hook did not wait, and answered %q", hook.stdout.String())
		}
		if !strings.Contains(strings.Join(lines, "\n"), " 0 queued") {
			return nil
		}
	}
}

func (c *client) await() error {
	if len(c.waiting) == 0 {
		return errors.New("no hook waits")
	}
	c.takeAnswer(c.waiting[0])
	c.waiting = c.waiting[1:]
	return nil
}

func (c *client) openBridge(name string) error {
	c.closeBridge()
	c.bridge = newProcess(os.Getenv("GUARD"), "bridge", name)
	events, inErr := c.bridge.StdinPipe()
	replies, outErr := c.bridge.StdoutPipe()
	c.events = events
	c.replies = bufio.NewScanner(replies)
	return errors.Join(inErr, outErr, c.bridge.Start())
}

func (c *client) send(event string) error {
	if c.bridge == nil {
		return errors.New("no bridge is open")
	}
	if _, err := fmt.Fprintln(c.events, event); err != nil {
		return err
	}
	if gjson.Get(event, "id").Exists() && c.replies.Scan() {
		c.answer(c.replies.Text())
	}
	return nil
}

func (c *client) closeBridge() {
	if c.bridge == nil {
		return
	}
	_ = c.events.Close()
	for c.replies.Scan() {
		c.answer(c.replies.Text())
	}
	c.bridge.ended <- c.bridge.Wait()
	c.takeAnswer(c.bridge)
	c.bridge = nil
}

func (c *client) awaitInterrupt() error {
	select {
	case <-c.interrupts:
		return nil
	case <-time.After(5 * time.Second):
		return errors.New("the guard did not interrupt the client")
	}
}

// noteInterrupt puts an interrupt that the tape does not expect into what was played.
func (c *client) noteInterrupt() {
	select {
	case <-c.interrupts:
		fmt.Fprintln(&c.played, "interrupted")
	default:
	}
}
