// Package shimtest runs TypeScript tests that need no harness, with the pinned compiler and Node's test runner.
package shimtest

import (
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"agent-guard/internal/transport/shim"
)

//go:embed fake.ts
var fake embed.FS

// Run puts the client, the fakes and the given folders' files side by side, as an installer would, and runs each
// NAME.test.ts among them. It checks no types: `make lint` does.
func Run(t *testing.T, dirs ...string) {
	t.Helper()
	sources := []fs.FS{shim.Files, shim.NodeFiles, fake}
	for _, dir := range dirs {
		sources = append(sources, os.DirFS(dir))
	}
	work := t.TempDir()
	for _, source := range sources {
		// This fails if two files have the same name.
		if err := os.CopyFS(work, source); err != nil {
			t.Fatal(err)
		}
	}

	_, thisFile, _, _ := runtime.Caller(0)
	tsc := run(t, filepath.Join(filepath.Dir(thisFile), "../../../../scripts/tool"), "tsc")
	flags := strings.Fields("--noCheck --noResolve --esModuleInterop --target es2023 --lib es5 --module commonjs")
	run(t, tsc, append(flags, glob(t, work, "*.ts")...)...)
	report := run(t, "node", append([]string{"--test", "--test-reporter=tap"}, glob(t, work, "*.test.js")...)...)
	if !regexp.MustCompile(`(?m)^# pass [1-9]`).MatchString(report) {
		t.Fatalf("no test ran:\n%s", report)
	}
	t.Log(report)
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", filepath.Base(program), err, output)
	}
	return strings.TrimSpace(string(output))
}
