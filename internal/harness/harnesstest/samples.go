package harnesstest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// samplesDir holds what released binaries wrote, as seen from a harness's package.
const samplesDir = "../../../testdata/formats"

// Installed reads a sample of what `install` wrote, for a binary at this path. It returns the files by their paths
// below the home.
func Installed(sample, binary string) (map[string]string, error) {
	archive, err := txtar.ParseFile(sample)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = strings.ReplaceAll(string(file.Data), "/path/to/agent-guard", binary)
	}
	return files, nil
}

// restore puts a sample into the home: the files that were installed, or a state folder.
func restore(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: restore SAMPLE")
	}
	sample := filepath.Join(samplesDir, args[0])
	home := ts.MkAbs("home")
	if filepath.Ext(sample) != ".txtar" {
		ts.Check(os.CopyFS(stateDir(home), os.DirFS(sample)))
		return
	}
	files, err := Installed(sample, ts.Getenv("GUARD"))
	ts.Check(err)
	for name, text := range files {
		ts.Check(writeFile(filepath.Join(home, name), os.O_TRUNC, text))
	}
}

func stateDir(home string) string { return filepath.Join(home, ".local", "state", "agent-guard") }
