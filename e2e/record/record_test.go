//go:build record

// Package record plays drills in the real harnesses, and writes what passes between each and the guard as the
// scripts that internal/harness/harnesstest plays without a client. `make record` runs it.
package record

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/harnesstest"
)

var (
	guard = flag.String("guard", "", "the full path of the binary whose answers are recorded")
	takes = flag.String("takes", "", "a folder that keeps the uncut recordings, to write the scripts again from them")
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != tapName {
		harnesstest.Main(m)
	}
	if runTap(os.Args[1], os.Args[2], os.Args[3:]) != nil {
		os.Exit(1)
	}
}

// take is the uncut recording of a scenario.
type take struct {
	// Root is the sandbox's, and Version the client's.
	Root, Version string
	// Database is the path below Root of the database that holds the client's sessions, if one does.
	Database string
	// Runs is the log of each of the client's processes. Its last entry has the transcripts as the process left them.
	Runs [][]entry
}

func TestRecord(t *testing.T) {
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for _, c := range scenarios {
				if !s.plays(c) {
					continue
				}
				t.Run(c.name, func(t *testing.T) { writeScript(t, s, c, keptTake(t, s, c)) })
			}
		})
	}
}

func keptTake(t *testing.T, s subject, c scenario) (kept take) {
	if *takes == "" {
		return record(t, s, c)
	}
	path := filepath.Join(*takes, s.name+"-"+c.name+".json")
	data, err := os.ReadFile(path)
	if err != nil {
		data, _ = json.Marshal(record(t, s, c))
		must(t, os.WriteFile(path, data, 0o600))
	}
	must(t, json.Unmarshal(data, &kept))
	return kept
}

func record(t *testing.T, s subject, c scenario) take {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var script drill.Script
	program := s.stage.Program()
	box, err := s.newSandbox(func(r drill.Request) drill.Reply { return script(r) })
	must(t, err)
	defer box.Close()
	script = c.script(s, box.Work)
	box.OnPlan = c.onPlan
	box.Env = c.variables()
	must(t, box.Install(ctx, *guard))
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, filepath.Join(box.Root, tapName)))
	replaceProgram(t, box, "agent-guard", fmt.Sprintf(`exec %s/%s %[1]s %[3]s "$@"`, box.Root, tapName, *guard))

	version, err := box.Run(ctx, program, "--version")
	must(t, err)
	whole := take{Root: box.Root, Version: versionNumber.FindString(version.Stdout)}
	whole.Runs = append(whole.Runs, recordRun(ctx, t, box, "Go"))
	if c.resumes {
		whole.Runs = append(whole.Runs, recordRun(ctx, t, box, "Again", s.stage.Resume...))
	}
	last := whole.Runs[len(whole.Runs)-1]
	whole.Database = recordRows(ctx, t, box, last[len(last)-1].Files)
	return whole
}

func (c scenario) variables() (pairs []string) {
	for setting := range strings.FieldsSeq(c.settings) {
		pairs = append(pairs, "AGENT_GUARD_"+setting)
	}
	return pairs
}

func recordRun(ctx context.Context, t *testing.T, box *drill.Sandbox, prompt string, flags ...string) (log []entry) {
	// Some clients exit with an error when the guard has stopped them.
	_, _ = box.Headless(ctx, prompt, flags...)
	must(t, ctx.Err())
	data, err := os.ReadFile(tapLog(box.Root))
	must(t, err)
	must(t, os.Remove(tapLog(box.Root)))
	for line := range bytes.Lines(data) {
		var e entry
		must(t, json.Unmarshal(line, &e))
		log = append(log, e)
	}
	return append(log, entry{Kind: "exit", At: time.Now(), Files: transcripts(box.Root)})
}

// recordRows adds the rows that a client prints when the guard has it query a database for its history, a file for
// each query. It returns the database's path below the root, or "" if the guard made no query.
func recordRows(ctx context.Context, t *testing.T, box *drill.Sandbox, files map[string]string) (database string) {
	program := box.Stage.Program()
	queried := filepath.Join(box.Root, "queried")
	const tee = `printf %%s "$DATABASE" >%s; %s "$@" | tee "${ARGUMENT:-sessions}.rows"`
	replaceProgram(t, box, program, fmt.Sprintf(tee, queried, tool(program)))
	_, err := box.Run(ctx, *guard, "usage")
	must(t, err)
	named, _ := os.ReadFile(queried)
	if len(named) == 0 {
		return ""
	}
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(string(named)), "*.rows"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		files[strings.TrimPrefix(path, box.Root+"/")] = string(text)
	}
	return strings.TrimPrefix(string(named), box.Root+"/")
}

func replaceProgram(t *testing.T, box *drill.Sandbox, name, command string) {
	must(t, os.Remove(box.Bin(name)))
	must(t, os.WriteFile(box.Bin(name), []byte("#!/bin/sh\n"+command+"\n"), 0o700))
}

// tool returns the path of a pinned client.
func tool(name string) string {
	path, err := exec.Command("../../scripts/tool", name).Output()
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(path))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
