// Package notify reaches a person who is away: through a command of their choice, or their terminal's notification.
package notify

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"agent-guard/internal/sys/platform"
	"agent-guard/internal/sys/textfile"
)

// Timeout is how long a command may take.
const Timeout = 30 * time.Second

// Command is a program that passes a text on to the person.
type Command struct {
	Args []string
	Dir  string
	// Variables are added to its environment, as NAME=VALUE. The one named by TextVariable gets the text's start.
	Variables    []string
	TextVariable string
	// Output gets what it prints, unless it is nil.
	Output io.Writer
}

// Own is the user's NOTIFY command, a line for the system's shell. It runs in their home, so that no file of a
// repository stands in for it. Without a line it has no Args.
func Own(line string) Command {
	c := Command{TextVariable: "NOTIFY_MESSAGE"}
	c.Dir, _ = os.UserHomeDir()
	if line != "" {
		c.Args = platform.Shell(line)
	}
	return c
}

// Run gives the command its lines on standard input and in the environment, never in its arguments. After Timeout it
// ends the command, with all that this has started.
func (c Command) Run(ctx context.Context, lines []string) error {
	plain := make([]string, len(lines))
	for i, line := range lines {
		plain[i] = textfile.Plain(line)
	}
	text := strings.Join(plain, "\n")
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Stdin = strings.NewReader(text + "\n")
	cmd.Stdout = c.Output
	cmd.Stderr = c.Output
	cmd.WaitDelay = time.Second
	cmd.Env = append(append(os.Environ(), c.Variables...), fmt.Sprintf("%s=%.8000s", c.TextVariable, text))
	cancelAsGroup(cmd)
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("it had not finished after %s, and was ended", Timeout)
	}
	return err
}
