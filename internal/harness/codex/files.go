package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"agent-guard/internal/transcript"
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

// Transcripts implements transcript.Source. Of a file's copies the active and the plain one wins, which is found first.
func (h Harness) Transcripts() ([]transcript.File, []string, []error) {
	files, problems := transcript.Find(h.Name(), historyRoots(), []string{plainSuffix, packedSuffix}, func(f *transcript.File, _ []string) {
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

// readLines reads a log's file, whether it is compressed or not.
func readLines(log *transcript.Log, read func([]byte) transcript.Fault) error {
	if !strings.HasSuffix(log.Path, packedSuffix) {
		return log.ReadFile(read)
	}
	file, err := os.Open(log.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	if err := log.ReadLines(unpacked, read); err != nil {
		return &os.PathError{Op: "unpack", Path: log.Path, Err: err}
	}
	return nil
}

// countsOf returns every count of tokens in a thread's transcript, which may be in any day's folder.
func countsOf(thread string) map[counts]bool {
	all := map[counts]bool{}
	for _, pattern := range []string{"sessions/*/*/*", "archived_sessions", "archived_sessions/*/*/*"} {
		paths, _ := filepath.Glob(filepath.Join(configDir(), pattern, "*"+filepath.Base(thread)+plainSuffix+"*"))
		for _, path := range paths {
			// The file's faults are counted where it is read for itself.
			_ = readLines(&transcript.Log{File: transcript.File{Path: path}}, func(data []byte) transcript.Fault {
				if l, fault := parseLine(data); fault == 0 && l.kind == "token_count" {
					all[l.counts()] = true
				}
				return 0
			})
		}
	}
	return all
}
