package notify

import (
	"os"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/sys/proc"
	"agent-guard/internal/sys/textfile"
)

const (
	// TerminalWidth is as much of a text as a desktop's notification shows.
	TerminalWidth = 200
	// terminalPatience bounds the write to a terminal whose output has been stopped.
	terminalPatience = 200 * time.Millisecond
)

// Terminal raises the notification of the terminal to which a process prints, if that can be reached. It draws nothing.
func Terminal(pid int, text string) {
	screen, err := proc.OpenTerminal(pid)
	if err != nil {
		return
	}
	_ = screen.SetWriteDeadline(time.Now().Add(terminalPatience))
	_, _ = screen.WriteString(sequence(os.Getenv, text))
	_ = screen.Close()
}

// sequence is a notification for the terminals that are known to show one, and the bell for all others. A multiplexer
// swallows a notification, but passes the bell on.
func sequence(getenv func(string) string, text string) string {
	const bell = "\a"
	term := getenv("TERM")
	shows := slices.Contains([]string{"iTerm.app", "WezTerm", "ghostty"}, getenv("TERM_PROGRAM")) ||
		slices.Contains([]string{"xterm-kitty", "xterm-ghostty", "wezterm", "foot"}, term)
	if !shows || strings.HasPrefix(term, "screen") || strings.HasPrefix(term, "tmux") {
		return bell
	}
	return "\x1b]9;" + textfile.Cut(textfile.Plain(text), TerminalWidth) + bell
}
