package codex

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness/transcript"
)

const (
	plainSuffix  = ".jsonl"
	packedSuffix = ".jsonl.zst"
	// idLength is that of the thread's id, with which a transcript's name ends.
	idLength = 36
)

func historyRoots() []string {
	return []string{filepath.Join(configDir(), "sessions"), filepath.Join(configDir(), "archived_sessions")}
}

func stem(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), packedSuffix), plainSuffix)
}

// Of a file's copies the active and the plain one wins, which is found first.
func listTranscripts() ([]transcript.File, []string, []error) {
	files, problems := transcript.Find(name, historyRoots(), []string{plainSuffix, packedSuffix}, func(f *transcript.File, _ []string) {
		name := stem(f.Path)
		f.Session = name[max(0, len(name)-idLength):]
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(f transcript.File) bool {
		isCopy := seen[stem(f.Path)]
		seen[stem(f.Path)] = true
		return isCopy
	}), historyRoots(), problems
}

// readLines reads a log's file, whether it is compressed or not. The zstd program unpacks it, because the Go
// library builds a table when it loads, which would slow every hook.
func readLines(log *transcript.Log, read func([]byte) transcript.Fault) error {
	if !strings.HasSuffix(log.Path, packedSuffix) {
		return log.ReadFile(read)
	}
	zstd := exec.CommandContext(context.Background(), "zstd", "-dcf", "--", log.Path)
	unpacked, err := zstd.StdoutPipe()
	if err == nil {
		err = zstd.Start()
	}
	if err == nil {
		err = log.ReadLines(unpacked, read)
		_ = unpacked.Close()
		err = cmp.Or(err, zstd.Wait())
	}
	if err != nil {
		return fmt.Errorf("unpack %s with zstd: %w", log.Path, err)
	}
	return nil
}

// filesOf returns a thread's transcripts, which may be in any day's folder.
func filesOf(thread string) (files []string) {
	for _, folder := range []string{"sessions/*/*/*", "archived_sessions", "archived_sessions/*/*/*"} {
		found, _ := filepath.Glob(filepath.Join(configDir(), folder, "*"+filepath.Base(thread)+plainSuffix+"*"))
		files = append(files, found...)
	}
	return files
}

// liveFile returns a running thread's transcript, or "". It looks first beside another of the same session.
func liveFile(thread, sibling string) string {
	found, _ := filepath.Glob(filepath.Join(filepath.Dir(sibling), "*"+filepath.Base(thread)+plainSuffix))
	if found == nil {
		found = filesOf(thread)
	}
	return append(found, "")[0]
}

// lastLine returns a file's last line, or its end if that is longer than the line of a failed turn.
func lastLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	tail := make([]byte, 16<<10)
	size, _ := file.Seek(0, io.SeekEnd)
	n, _ := file.ReadAt(tail, max(0, size-int64(len(tail))))
	tail = bytes.TrimSpace(tail[:n])
	return tail[bytes.LastIndexByte(tail, '\n')+1:]
}

// countsOf returns every count of tokens in a thread's transcript.
func countsOf(thread string) map[counts]bool {
	all := map[counts]bool{}
	for _, path := range filesOf(thread) {
		// The file's faults are counted where it is read for itself.
		_ = readLines(&transcript.Log{File: transcript.File{Path: path}}, func(data []byte) transcript.Fault {
			if l, fault := parseLine(data); fault == 0 && l.kind == "token_count" {
				all[l.counts()] = true
			}
			return 0
		})
	}
	return all
}
