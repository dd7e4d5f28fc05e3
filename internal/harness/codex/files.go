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
	// tailSize is more than the length of the line that ends a failed turn.
	tailSize = 16 << 10
)

func historyRoots() []string {
	return []string{filepath.Join(configDir(), "sessions"), filepath.Join(configDir(), "archived_sessions")}
}

// stem is a transcript's name without its folder and suffix. Copies of one file have the same.
func stem(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), packedSuffix), plainSuffix)
}

// listTranscripts keeps the first that it finds of a file's copies, which is the active and the plain one.
func listTranscripts() ([]transcript.File, []string, []error) {
	search := transcript.Search{
		Harness:  name,
		Roots:    historyRoots(),
		Suffixes: []string{plainSuffix, packedSuffix},
		NameLoop: func(f *transcript.File, _ []string) {
			fileName := stem(f.Path)
			f.Session = fileName[max(0, len(fileName)-idLength):]
		},
	}
	files, problems := search.Find()
	seen := map[string]bool{}
	files = slices.DeleteFunc(files, func(f transcript.File) bool {
		isCopy := seen[stem(f.Path)]
		seen[stem(f.Path)] = true
		return isCopy
	})
	return files, search.Roots, problems
}

func readTranscript(feed *transcript.Feed) error {
	r := &reader{Feed: feed}
	return readLines(feed, r.read)
}

// readLines reads a feed's file, whether it is compressed or not.
func readLines(feed *transcript.Feed, read func([]byte) transcript.Fault) error {
	if !strings.HasSuffix(feed.Path, packedSuffix) {
		return feed.ReadFile(read)
	}
	if err := readPacked(feed, read); err != nil {
		return fmt.Errorf("unpack %s with zstd: %w", feed.Path, err)
	}
	return nil
}

// readPacked runs the zstd program. The Go library builds a table when it loads, which adds 0.2 ms to every hook.
func readPacked(feed *transcript.Feed, read func([]byte) transcript.Fault) error {
	file, err := os.Open(feed.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	zstd := exec.CommandContext(context.Background(), "zstd", "-dc")
	zstd.Stdin = file
	unpacked, err := zstd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := zstd.Start(); err != nil {
		return err
	}
	readErr := feed.ReadLines(unpacked, read)
	// Closing the pipe ends the program if the reading has failed.
	_ = unpacked.Close()
	waitErr := zstd.Wait()
	return cmp.Or(readErr, waitErr)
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
	if found == nil {
		return ""
	}
	return found[0]
}

// lastLine returns a file's last line, or as much of its end as tailSize allows.
func lastLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	tail := make([]byte, tailSize)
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
		_ = readLines(&transcript.Feed{File: transcript.File{Path: path}}, func(data []byte) transcript.Fault {
			if l, fault := parseLine(data); fault == 0 && l.kind == "token_count" {
				all[l.counts()] = true
			}
			return 0
		})
	}
	return all
}
