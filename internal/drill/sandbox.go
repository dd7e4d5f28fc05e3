package drill

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/sys/home"
)

// MadeUpKey is what a client signs in with.
const MadeUpKey = "made-up-drill-key"

// Sandbox is a scratch home in which the real client talks to a scripted API. Nothing of the user's
// environment, credentials or files reaches it.
type Sandbox struct {
	// Root holds the others. The client runs in Work.
	Root, Home, Work, Temp string
	Stage                  *Stage
	API                    *API
	// OnPlan makes the client sign in as a subscriber, with a made-up token.
	OnPlan bool
	// Env is added to the environment of all that runs from now on.
	Env []string
	// Asked is the question that the scripted person has answered, if any.
	Asked *Question
}

// NewSandbox makes a sandbox for a client. Close removes it.
func NewSandbox(stage *Stage, client string, script Script) (*Sandbox, error) {
	root, err := os.MkdirTemp("", "agent-guard-drill-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Stage: stage, Root: root}
	if err := s.furnish(client, script); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) furnish(client string, script Script) error {
	root, err := filepath.EvalSymlinks(s.Root)
	if err != nil {
		return err
	}
	s.Root = root
	s.Home = filepath.Join(root, "home")
	s.Work = filepath.Join(root, "work")
	s.Temp = filepath.Join(root, "tmp")
	for _, dir := range []string{s.Home, s.Work, s.Temp, s.Bin("")} {
		if err := os.Mkdir(dir, home.DirMode); err != nil {
			return err
		}
	}
	if err := os.Symlink(client, s.Bin(s.Stage.Program())); err != nil {
		return err
	}
	s.API, err = Serve(s.Stage, script)
	if err != nil {
		return err
	}
	return s.Stage.Prepare(s)
}

// Close stops the API and removes the files.
func (s *Sandbox) Close() {
	if s.Stage.Close != nil && s.Home != "" {
		s.Stage.Close(s)
	}
	if s.API != nil {
		s.API.Close()
	}
	_ = os.RemoveAll(s.Root)
}

// Bin is the path of a program on the sandbox's PATH.
func (s *Sandbox) Bin(name string) string { return filepath.Join(s.Root, "bin", name) }

// WriteFile writes a file, given by its path below the root.
func (s *Sandbox) WriteFile(name, content string) error {
	path := filepath.Join(s.Root, name)
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), home.FileMode)
}

// WriteJSON writes a file in the home.
func (s *Sandbox) WriteJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.WriteFile(filepath.Join("home", name), string(data))
}

// Install puts a guard on the PATH and hooks it in. A stage with a marketplace gets the guard from there instead.
func (s *Sandbox) Install(ctx context.Context, binary string) error {
	if s.Stage.Marketplace != "" {
		return s.Stage.AddFromMarketplace(ctx, s)
	}
	if err := os.Symlink(binary, s.Bin("agent-guard")); err != nil {
		return err
	}
	return s.HookIn(ctx)
}

// HookIn installs the guard that is on the PATH into the harness, as a user would.
func (s *Sandbox) HookIn(ctx context.Context) error {
	args := []string{"install", s.Stage.Harness.Name}
	if s.Stage.PreferHooks {
		args = append(args, "--hooks")
	}
	_, err := s.Run(ctx, "agent-guard", args...)
	if err != nil || s.Stage.Trust == nil {
		return err
	}
	return s.Stage.Trust(ctx, s)
}

// Environ is the whole environment of what runs in the sandbox.
func (s *Sandbox) Environ() []string {
	// The client may be a script that needs its interpreter from the user's PATH.
	path := s.Bin("") + string(os.PathListSeparator) + os.Getenv("PATH")
	env := []string{"PATH=" + path, "HOME=" + s.Home, "TMPDIR=" + s.Temp, "LANG=C.UTF-8", "SHELL=/bin/bash"}
	if s.Stage.CacheVariable != "" && s.Stage.Cache != "" {
		env = append(env, s.Stage.CacheVariable+"="+s.Stage.Cache)
	}
	return slices.Concat(env, s.Stage.Environ(s), s.Env)
}

// Command prepares a program of the sandbox's own, or one given by its full path.
func (s *Sandbox) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = s.Bin(program)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.Work
	cmd.Env = s.Environ()
	cmd.WaitDelay = 3 * time.Second
	// An interrupt lets the client end the commands that it started.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// Output is what a program printed.
type Output struct {
	Stdout, Stderr string
	// Stopped means that a headless client exited with a failure because the guard had stopped it.
	Stopped bool
}

// Run runs a program to its end.
func (s *Sandbox) Run(ctx context.Context, program string, args ...string) (Output, error) {
	var stdout, stderr bytes.Buffer
	cmd := s.Command(ctx, program, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if err != nil {
		said := strings.TrimSpace(stderr.String() + stdout.String())
		err = fmt.Errorf("%s: %w: %.300s", filepath.Base(program), err, said)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String()}, err
}

// Headless runs the client on one prompt, with no person. A run that the guard stops is no error.
func (s *Sandbox) Headless(ctx context.Context, prompt string, flags ...string) (Output, error) {
	output, err := s.Run(ctx, s.Stage.Program(), s.Stage.Headless(prompt, flags...)...)
	if stop := s.Stage.StopError; err != nil && stop != "" && strings.Contains(output.Stderr, stop) {
		output.Stopped = true
		return output, nil
	}
	return output, err
}

// HeadlessLine is Headless as a line for a shell. The prompt must hold no single quote.
func (s *Sandbox) HeadlessLine(prompt string) string {
	return s.Stage.Program() + " " + strings.Join(s.Stage.Headless("'"+prompt+"'"), " ") + " </dev/null"
}
