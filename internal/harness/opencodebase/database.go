package opencodebase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agent-guard/internal/harness"
)

// queryScript prints the first column of each row as a line.
const queryScript = `
const { Database } = require("bun:sqlite"), { DATABASE, QUERY, ARGUMENT } = process.env
const db = new Database(DATABASE, { readonly: true }), out = Bun.stdout.writer()
db.run("PRAGMA busy_timeout = 5000")
const rows = db.query(QUERY).iterate(...(ARGUMENT ? [ARGUMENT] : []))
for (const row of rows) await out.write(Object.values(row)[0] + "\n")
await out.end()`

const queryTimeout = 2 * time.Minute

// query runs a statement on a database that is opened read-only, and hands its rows to read.
//
// A SQLite library would be paid for at every start of the guard, and `opencode db` opens the file for writing and
// migrates it. So this uses the SQLite of the Bun runtime that opencode is built on, which BUN_BE_BUN selects.
func (p *Program) query(database, statement, argument string, read func(io.Reader) error) error {
	program := harness.FindProgram(p.Name, p.Dirs)
	if program == "" {
		return fmt.Errorf("%s can be read only with the program %s, which is not on the PATH", database, p.Name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-e", queryScript)
	// Bun obeys a bunfig.toml in its folder, so that must not be a project's.
	cmd.Dir = filepath.Dir(database)
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		"BUN_BE_BUN=1", "NO_COLOR=1", "DATABASE="+database, "QUERY="+statement, "ARGUMENT="+argument)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	err := runAndRead(cmd, read)
	if err == nil {
		return nil
	}
	// Bun quotes the script before it names the error.
	if _, after, found := bytes.Cut(stderr.Bytes(), []byte("SQLiteError: ")); found {
		reason, _, _ := bytes.Cut(after, []byte("\n"))
		return fmt.Errorf("read %s: %s", database, reason)
	}
	return fmt.Errorf("read %s with %s: %w", database, program, err)
}

func runAndRead(cmd *exec.Cmd, read func(io.Reader) error) error {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = read(output)
	return errors.Join(err, cmd.Wait())
}

// databases lists opencode's files. Each release channel has its own.
func (p *Program) databases() (paths []string) {
	candidates := []string{os.Getenv(p.Variable("DB"))}
	if candidates[0] == "" {
		entries, _ := os.ReadDir(p.dataDir())
		for _, entry := range entries {
			if matches, _ := filepath.Match(p.Name+"*.db", entry.Name()); matches {
				candidates = append(candidates, entry.Name())
			}
		}
	}
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.dataDir(), path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}
