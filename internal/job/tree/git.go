package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// readTimeout bounds the commands that only read the repository.
	readTimeout = time.Minute
	// commitTimeout leaves room for hooks that run tests.
	commitTimeout = 10 * time.Minute
	// complaintLimit bounds how much of git's standard error goes into an error.
	complaintLimit = 2000
)

// git runs commands in one work tree.
type git struct {
	root     string
	options  []string
	env      []string
	timeout  time.Duration
	runHooks bool
}

func gitAt(root string) git { return git{root: root, timeout: readTimeout} }

// actingAt is git as the user would run it, with the repository's hooks and the network.
func actingAt(root string) git { return git{root: root, timeout: commitTimeout, runHooks: true} }

// leastVersion is the first git whose rev-list has --no-commit-header.
var leastVersion = [2]int{2, 33}

// CheckGit returns an error unless a git is installed that can do all that this package asks of it.
func CheckGit(place Place) error {
	out, err := gitAt(place.Root).run("", "version")
	if err != nil {
		return err
	}
	var found [2]int
	_, _ = fmt.Sscanf(out, "git version %d.%d", &found[0], &found[1])
	if slices.Compare(found[:], leastVersion[:]) < 0 {
		return fmt.Errorf("a job needs git %d.%d or later, and this is %.40q",
			leastVersion[0], leastVersion[1], strings.TrimSpace(out))
	}
	return nil
}

func (g git) withOptions(options ...string) git {
	g.options = slices.Concat(g.options, options)
	return g
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// run returns a command's output. Its error holds git's own words.
func (g git) run(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), g.timeout)
	defer cancel()
	options := []string{"--no-pager", "--work-tree=" + g.root, "-c", "core.fsmonitor=false"}
	if !g.runHooks {
		options = append(options, "-c", "core.hooksPath="+os.DevNull)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, g.options, args)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir = g.root
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = g.environment()
	// Git removes its own locks on TERM. The kill follows after the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s did not finish in %s", args[0], g.timeout)
	default:
		complaint := bytes.TrimSpace(stderr.Bytes()[max(0, stderr.Len()-complaintLimit):])
		if len(complaint) == 0 {
			return "", fmt.Errorf("git %s: %w", args[0], err)
		}
		return "", fmt.Errorf("git %s: %s (%w)", args[0], complaint, err)
	}
}

// lookUp is run for the commands that answer "none" with exit code 1.
func (g git) lookUp(input string, args ...string) (string, error) {
	out, err := g.run(input, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// line returns the one line that a command prints, and "" if it has no answer or fails.
func (g git) line(args ...string) string {
	out, _ := g.run("", args...)
	return strings.TrimSpace(out)
}

// head returns the current commit, and "" before the first one.
func (g git) head() (string, error) {
	out, err := g.lookUp("", "rev-parse", "--quiet", "--verify", "HEAD")
	return strings.TrimSpace(out), err
}

func (g git) environment() []string {
	env := append(slices.DeleteFunc(os.Environ(), redirectsGit), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if !g.runHooks {
		env = append(env,
			// A removed git folder must not make git turn to a repository further up.
			"GIT_CEILING_DIRECTORIES="+filepath.Dir(g.root),
			// A partial clone would fetch missing objects, through a transport that the repository configures.
			"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
			"GIT_NO_REPLACE_OBJECTS=1")
	}
	return append(env, g.env...)
}

// redirectsGit reports whether an environment variable would point git at other files, or change how it reads paths.
func redirectsGit(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG", "GIT_GRAFT_FILE",
		"GIT_SHALLOW_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_QUARANTINE_PATH", "GIT_REFLOG_ACTION",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
		return true
	}
	return false
}

// split returns the records of an output in which each ends with the terminator.
func split(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// join wraps each item in a prefix and a terminator.
func join(prefix string, items []string, terminator string) string {
	if len(items) == 0 {
		return ""
	}
	return prefix + strings.Join(items, terminator+prefix) + terminator
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
