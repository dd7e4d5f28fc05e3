package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

// These benchmarks time whole processes, in turn with an empty Go program.

// baseline builds a program of testdata.
func baseline(b *testing.B, name string) string {
	path := filepath.Join(b.TempDir(), name)
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", path, "./testdata/"+name)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	must(b, build.Run())
	return path
}

// timed runs a program, and returns its time and all that it printed.
func (b *box) timed(input, program string, args ...string) (time.Duration, string) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = b.Work, b.Environ(), strings.NewReader(input)
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%q: %v: %s", args, err, output)
	}
	return time.Since(began), string(output)
}

const recordedCall = "recorded-call"

type hookCall struct {
	args    []string
	payload string
}

// recordHooks plays the script in the real harness, and returns the hooks that ran.
func (b *box) recordHooks() (calls []hookCall) {
	must(b.t, os.Remove(b.Bin("agent-guard")))
	recorder := fmt.Sprintf("#!/bin/sh\nfile=%s/hook.$(date +%%s%%N)\necho \"$*\" >$file\ntee -a $file | %s \"$@\"\n", b.Root, binary)
	must(b.t, os.WriteFile(b.Bin("agent-guard"), []byte(recorder), 0o700))
	b.headless("go")
	paths, _ := filepath.Glob(filepath.Join(b.Root, "hook.*"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		if args, payload, _ := strings.Cut(string(data), "\n"); strings.HasPrefix(args, "hook ") {
			calls = append(calls, hookCall{strings.Fields(args), payload})
		}
	}
	return calls
}

// growTranscripts makes each transcript that has the recorded call this large. The result adds that call once more.
func (b *box) growTranscripts(size int) (addCall func(name string)) {
	lines := map[*os.File]string{}
	must(b.t, filepath.WalkDir(b.Home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		if filepath.Ext(path) != ".jsonl" || !bytes.Contains(data, []byte(recordedCall)) {
			return err
		}
		file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
		must(b.t, err)
		b.t.Cleanup(func() { _ = file.Close() })
		own := slices.DeleteFunc(slices.Collect(strings.Lines(string(data))), func(line string) bool { return !strings.Contains(line, recordedCall) })
		lines[file] = strings.Join(own, "")
		_, err = file.WriteString(strings.Repeat(lines[file], size/len(lines[file])))
		return err
	}))
	equal(b.t, "transcripts", len(lines), 1)
	return func(name string) {
		for file, text := range lines {
			_, _ = file.WriteString(strings.ReplaceAll(text, recordedCall, name))
		}
	}
}

// BenchmarkHook repeats the hooks that each real harness ran before and after a call, while its transcript grows.
// It times two floors as well: the least program that keeps a state, and the binary when it has nothing to do.
func BenchmarkHook(b *testing.B) {
	floors := map[string][]string{
		"empty": {baseline(b, "empty")}, "least": {baseline(b, "least")}, "idle": {binary, "sleep", "0", "0"},
	}
	for _, s := range slices.DeleteFunc(setups(), setup.usesPlugin) {
		for _, size := range []int{1e6, 100e6} {
			b.Run(fmt.Sprintf("%s/%dMB", s.client, size/1e6), func(b *testing.B) {
				box := s.serialBox(b, inOrder(drill.Do(drill.Shell("echo "+recordedCall))), "BUDGET_USD=0", "DAILY_USD=0")
				calls := slices.DeleteFunc(box.recordHooks(), func(c hookCall) bool {
					// Copilot's request for permission comes between the two, and is answered without the state.
					return !strings.Contains(c.payload, "echo "+recordedCall) || slices.Contains(c.args, "permissionRequest")
				})[:2]
				addCall := box.growTranscripts(size)
				samples := map[string][]time.Duration{}
				for n := range 200 {
					name := fmt.Sprint("call", n)
					addCall(name)
					for _, call := range calls {
						payload := strings.ReplaceAll(call.payload, recordedCall, name)
						took, answer := box.timed(payload, binary, call.args...)
						lacks(b, answer, "agent-guard")
						samples["hook"] = append(samples["hook"], took)
						for floor, command := range floors {
							took, _ := box.timed(payload, command[0], command[1:]...)
							samples[floor] = append(samples[floor], took)
						}
					}
				}
				reportMS(b, "hook", median(samples["hook"]))
				for _, name := range []string{"hook", "idle", "least"} {
					b.ReportMetric(float64(median(samples[name]))/float64(median(samples["empty"])), name+"/empty")
				}
			})
		}
	}
}

// BenchmarkBinarySize reports the size of the binary, beside that of an empty Go program.
func BenchmarkBinarySize(b *testing.B) {
	for name, path := range map[string]string{"binary": binary, "empty": baseline(b, "empty")} {
		info, err := os.Stat(path)
		must(b, err)
		b.ReportMetric(float64(info.Size())/1e6, name+"-MB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkCommands times each command in a new home, and in one with 100 sessions, 90,000 journal rows and 200 runs.
func BenchmarkCommands(b *testing.B) {
	empty := baseline(b, "empty")
	node, err := exec.LookPath("node")
	must(b, err)
	for _, size := range []string{"new", "full"} {
		b.Run(size, func(b *testing.B) {
			box := newBoxFor(b, "claude", inOrder())
			must(b, box.WriteFile("work/.agent-guard.toml", "[jobs.n]\ncommand = ['true']\nmax_runs = '999/24h'\ncommit = false"))
			box.sh("git init -q; git add -A; git -c user.name=Job -c user.email=job@example.com commit -qm Begin; agent-guard run --job n")
			if size == "full" {
				box.sh("for i in $(seq 200); do agent-guard run --job n; done")
				fillJournal(b, box.stateDir())
				others := pipeTo(b, box.Home, "/bin/sh", "-c", binary+" bridge claude-code; exit")
				for i := range 1000 {
					others.step(fmt.Sprint("other", i%100), i, "")
				}
			}
			commands := [][]string{{empty}, {node, "-e", ""}}
			for _, words := range []string{"--version", "explain", "config", "status", "allow", "resume", "report 90", "doctor", "install claude-code", "job log", "job check", "run --job n"} {
				commands = append(commands, append([]string{binary}, strings.Fields(words)...))
			}
			samples := make([][]time.Duration, len(commands))
			for range 15 {
				for i, command := range commands {
					took, _ := box.timed("", command[0], command[1:]...)
					samples[i] = append(samples[i], took)
				}
			}
			for i, command := range commands {
				name := filepath.Base(command[0])
				if command[0] == binary {
					name = strings.Trim(strings.Join(command[1:min(3, len(command))], "-"), "-")
				}
				reportMS(b, name, median(samples[i]))
			}
		})
	}
}
