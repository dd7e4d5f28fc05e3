//go:build unix

package notify

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/sys/proc"
)

func TestTextStaysText(t *testing.T) {
	var output strings.Builder
	c := Own(`cat; printf %s "$NOTIFY_MESSAGE"`)
	c.Dir, c.Output = t.TempDir(), &output
	const want = "$(exit 1)\n\\x1b[2J\n$(exit 1)\n\\x1b[2J"
	if err := c.Run(t.Context(), []string{"$(exit 1)", "\x1b[2J"}); err != nil || output.String() != want {
		t.Errorf("%q, %v", output.String(), err)
	}
}

func TestACommandThatHangsIsEndedWithItsChildren(t *testing.T) {
	c := Own("sleep 60 & echo $! >child; wait")
	c.Dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() { ended <- c.Run(ctx, nil) }()
	child := 0
	await(t, func() bool {
		text, _ := os.ReadFile(c.Dir + "/child")
		child, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return child != 0
	})
	cancel()
	if err := <-ended; err == nil || !strings.Contains(err.Error(), "was ended") {
		t.Error(err)
	}
	await(t, func() bool {
		_, runs := proc.Find(child)
		return !runs
	})
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func TestOnlyATerminalThatShowsNotificationsGetsTheText(t *testing.T) {
	for _, c := range []struct{ term, program, want string }{
		{"xterm-256color", "iTerm.app", "\x1b]9;a\\a\a"},
		{"xterm-kitty", "", "\x1b]9;a\\a\a"},
		{"screen-256color", "WezTerm", "\a"},
		{"xterm", "", "\a"},
	} {
		variables := map[string]string{"TERM": c.term, "TERM_PROGRAM": c.program}
		if got := sequence(func(name string) string { return variables[name] }, "a\a"); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
