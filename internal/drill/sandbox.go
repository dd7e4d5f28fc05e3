package drill

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/sys/home"
)

const madeUpKey = "made-up-drill-key"

// Sandbox is a scratch home in which the real client talks to a scripted API. Nothing of the user's
// environment, credentials or files reaches it.
type Sandbox struct {
	// Root holds the others. The client runs in Work.
	Root, Home, Work, Temp string
	Stage                  Stage
	API                    *API
	// OnPlan makes the client sign in as a subscriber, with a made-up token.
	OnPlan bool
	// Env is added to the environment of all that runs from now on.
	Env []string
}

// NewSandbox makes a sandbox for a client. Close removes it.
func NewSandbox(stage Stage, client string, script Script) (_ *Sandbox, err error) {
	s := &Sandbox{Stage: stage}
	if s.Root, err = os.MkdirTemp("", "agent-guard-drill-"); err != nil {
		return nil, err
	}
	s.Root, err = filepath.EvalSymlinks(s.Root)
	s.Home, s.Work, s.Temp = filepath.Join(s.Root, "home"), filepath.Join(s.Root, "work"), filepath.Join(s.Root, "tmp")
	for _, dir := range []string{"home", "work", "tmp", "bin"} {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(s.Root, dir), home.DirMode))
	}
	if err = cmp.Or(err, os.Symlink(client, s.Bin(stage.Program()))); err == nil {
		s.API, err = Serve(stage, script)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.Root))
	} else if err := stage.Prepare(s); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the API and removes the files.
func (s *Sandbox) Close() {
	s.API.Close()
	_ = os.RemoveAll(s.Root)
}

// Bin is the path of a program on the sandbox's PATH.
func (s *Sandbox) Bin(name string) string { return filepath.Join(s.Root, "bin", name) }

// WriteFile writes a file, given by its path below the root.
func (s *Sandbox) WriteFile(name, content string) error {
	path := filepath.Join(s.Root, name)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), home.DirMode), os.WriteFile(path, []byte(content), home.FileMode))
}

// WriteJSON writes a file in the home.
func (s *Sandbox) WriteJSON(name string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, s.WriteFile(filepath.Join("home", name), string(data)))
}

// Install puts a guard on the PATH and hooks it in, as a user would.
func (s *Sandbox) Install(ctx context.Context, binary string) error {
	if err := os.Symlink(binary, s.Bin("agent-guard")); err != nil {
		return err
	}
	return s.Stage.Install(ctx, s)
}

// Environ is the whole environment of what runs in the sandbox.
func (s *Sandbox) Environ() []string {
	// The client may be a script that needs its interpreter from the user's PATH.
	path := filepath.Join(s.Root, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	return slices.Concat([]string{"PATH=" + path, "HOME=" + s.Home, "TMPDIR=" + s.Temp, "LANG=C.UTF-8", "SHELL=/bin/bash"}, s.Stage.Environ(s), s.Env)
}

// Command prepares a program of the sandbox's own, or one given by its full path.
func (s *Sandbox) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = s.Bin(program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Work, s.Environ(), 3*time.Second
	// An interrupt lets the client end the commands that it started.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// Output is what a program printed.
type Output struct{ Stdout, Stderr string }

// Run runs a program to its end.
func (s *Sandbox) Run(ctx context.Context, program string, args ...string) (Output, error) {
	var stdout, stderr bytes.Buffer
	cmd := s.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w: %.300s", filepath.Base(program), err, bytes.TrimSpace(slices.Concat(stderr.Bytes(), stdout.Bytes())))
	}
	return Output{stdout.String(), stderr.String()}, err
}

// Headless runs the client on one prompt, with no person.
func (s *Sandbox) Headless(ctx context.Context, prompt string, flags ...string) (Output, error) {
	return s.Run(ctx, s.Stage.Program(), s.Stage.Headless(prompt, flags...)...)
}
