//go:build record

package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The tap stands between a client and the guard, and logs what passes. It is this test binary, run under the name
// of a shell so that the guard still takes the client for its harness.
const tapName = "ash"

// waitingAfter is how long a hook has run when it counts as waiting for a slot.
const waitingAfter = 1500 * time.Millisecond

// entry is one line of the tap's log.
type entry struct {
	// Kind is hook, waits or answer for a hook, and bridge, send or reply for a bridge.
	Kind string
	// Tap is the id of the tap's process, which ties an answer to its hook.
	Tap  int
	At   time.Time
	Text string
	// Args and Env are the guard's, and Client is the name and the arguments of the harness's process.
	Args, Env, Client []string
	// Files is the transcripts as they stood, by their paths below the sandbox.
	Files map[string]string
}

type tap struct {
	root  string
	guard *exec.Cmd
	turn  *flock.Flock
}

// runTap takes the sandbox's root, the guard, and the guard's arguments.
func runTap(root, guard string, args []string) error {
	t := tap{root, exec.Command(guard, args...), flock.New(filepath.Join(root, "tap.lock"))}
	switch args[0] {
	case "hook":
		return t.hook()
	case "bridge":
		return t.bridge()
	}
	t.guard.Stdout = os.Stdout
	return t.guard.Run()
}

// hook runs one hook at a time, so that the log's order is the order in which the guard decided.
func (t tap) hook() error {
	payload, _ := io.ReadAll(os.Stdin)
	var answer bytes.Buffer
	t.guard.Stdin = bytes.NewReader(payload)
	t.guard.Stdout = io.MultiWriter(os.Stdout, &answer)
	_ = t.turn.Lock()
	t.log(entry{Kind: "hook", Text: string(payload), Env: os.Environ(), Client: client(), Files: transcripts(t.root)})
	done := make(chan error, 1)
	go func() { done <- t.guard.Run() }()
	var err error
	select {
	case err = <-done:
	case <-time.After(waitingAfter):
		t.log(entry{Kind: "waits"})
		_ = t.turn.Unlock()
		err = <-done
		_ = t.turn.Lock()
	}
	t.log(entry{Kind: "answer", Text: answer.String(), Files: transcripts(t.root)})
	return err
}

// bridge passes on one line at a time, and its reply if it has an id.
func (t tap) bridge() error {
	in, _ := t.guard.StdinPipe()
	out, _ := t.guard.StdoutPipe()
	if err := t.guard.Start(); err != nil {
		return err
	}
	t.log(entry{Kind: "bridge", Env: os.Environ(), Client: client()})
	events := bufio.NewScanner(os.Stdin)
	replies := bufio.NewScanner(out)
	for events.Scan() {
		t.log(entry{Kind: "send", Text: events.Text()})
		_, _ = fmt.Fprintln(in, events.Text())
		var event struct{ ID json.RawMessage }
		if json.Unmarshal(events.Bytes(), &event) == nil && event.ID != nil && replies.Scan() {
			t.log(entry{Kind: "reply", Text: replies.Text()})
			fmt.Println(replies.Text())
		}
	}
	_ = in.Close()
	return t.guard.Wait()
}

func (t tap) log(e entry) {
	e.Tap = os.Getpid()
	e.At = time.Now()
	e.Args = t.guard.Args[1:]
	file, err := os.OpenFile(tapLog(t.root), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_ = json.NewEncoder(file).Encode(e)
		_ = file.Close()
	}
}

func tapLog(root string) string { return filepath.Join(root, "tap.log") }

// client describes the nearest process above this one that is not a shell.
func client() []string {
	for pid := os.Getppid(); pid > 1; {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, rest, _ := strings.Cut(string(stat), "(")
		name, rest, _ := strings.Cut(rest, ") ")
		if !slices.Contains([]string{"sh", "bash", "dash"}, name) {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			args := strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
			return append([]string{name}, args[1:]...)
		}
		_, _ = fmt.Sscan(rest, new(string), &pid)
	}
	return nil
}

// transcripts reads the files of the sandbox's home that an adapter or a reader of history may look at.
func transcripts(root string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(root), "home", func(path string, d fs.DirEntry, err error) error {
		if err != nil || slices.Contains([]string{".local", ".cache", "skills", "node_modules"}, d.Name()) {
			return fs.SkipDir
		}
		for _, suffix := range []string{".jsonl", ".meta.json", ".project_root"} {
			if strings.HasSuffix(path, suffix) {
				text, _ := os.ReadFile(filepath.Join(root, path))
				files[path] = string(text)
			}
		}
		return nil
	})
	return files
}
