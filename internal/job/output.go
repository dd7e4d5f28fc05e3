package job

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"agent-guard/internal/sys/home"
)

const (
	// tailSize is how much of the end of a command's output is kept.
	tailSize = 16 << 10
	// After the command's end only another process can hold a pipe open. So the pipe is given up once it has been
	// silent for quietTime, or after lastReads reads, which is more than it can have held.
	quietTime = time.Second
	lastReads = 32
)

// recorder passes a command's output on, and remembers its end.
type recorder struct {
	copying sync.WaitGroup
	// readers and writers are the ends of the pipes.
	readers, writers []*os.File
	ended            atomic.Bool

	mu   sync.Mutex
	tail []byte
}

// recordOutput connects a command to this process's output. A terminal is passed straight through.
func recordOutput(cmd *exec.Cmd) *recorder {
	r := &recorder{}
	cmd.Stdout = r.tee(os.Stdout)
	out, outErr := os.Stdout.Stat()
	errs, errsErr := os.Stderr.Stat()
	if outErr == nil && errsErr == nil && os.SameFile(out, errs) {
		// One pipe keeps the two streams in order.
		cmd.Stderr = cmd.Stdout
	} else {
		cmd.Stderr = r.tee(os.Stderr)
	}
	return r
}

// tee returns the file that the command writes to in place of the given one.
func (r *recorder) tee(to *os.File) *os.File {
	if term.IsTerminal(int(to.Fd())) {
		return to
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return to
	}
	r.readers = append(r.readers, reader)
	r.writers = append(r.writers, writer)
	r.copying.Go(func() { r.copy(to, reader) })
	return writer
}

// copy closes the pipe once nobody takes the output, so that the command notices that as it would without the guard.
func (r *recorder) copy(to io.Writer, from *os.File) {
	defer func() { _ = from.Close() }()
	buffer := make([]byte, 64<<10)
	for readsLeft := lastReads; readsLeft > 0; {
		if r.ended.Load() {
			readsLeft--
			_ = from.SetReadDeadline(time.Now().Add(quietTime))
		}
		n, readErr := from.Read(buffer)
		r.remember(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

func (r *recorder) remember(output []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tail = append(r.tail, output[max(0, len(output)-tailSize):]...)
	r.tail = r.tail[max(0, len(r.tail)-tailSize):]
}

// finish returns the end of the output once all of it has been passed on, or at a signal or the time-out.
func (r *recorder) finish(signals <-chan os.Signal, timeout time.Duration) []byte {
	r.ended.Store(true)
	for i, writer := range r.writers {
		_ = writer.Close()
		_ = r.readers[i].SetReadDeadline(time.Now().Add(quietTime))
	}
	done := make(chan struct{})
	go func() {
		r.copying.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-signals:
	case <-time.After(timeout):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tail
}

func (w *Workspace) outputPath(job, run string) string { return w.path(job, outputsDir, run+".log") }

// keepOutput saves the end of the output of a run that had trouble. It is never committed.
func (l *Live) keepOutput(r *Run, output []byte) error {
	if len(output) == 0 || r.wentAsMeant() && len(r.Alarms) == 0 {
		return nil
	}
	path := l.w.outputPath(r.Job, r.ID)
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	return os.WriteFile(path, output, home.FileMode)
}

// outputLines is how many lines of a kept output a log shows.
const outputLines = 5

// addOutput gives the run the file and the last lines of its output, if that was kept.
func (w *Workspace) addOutput(r *Run) {
	path := w.outputPath(r.Job, r.ID)
	if output, err := os.ReadFile(path); err == nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		r.OutputFile = path
		r.LastOutput = lines[max(0, len(lines)-outputLines):]
	}
}
