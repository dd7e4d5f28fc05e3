package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"agent-guard/internal/engine"
	"agent-guard/internal/sys/textfile"
)

// The escape sequences with which a terminal is redrawn.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l"
	leaveScreen = "\x1b[?25h\x1b[?1049l"
	cursorToTop = "\x1b[H"
	clearLine   = "\x1b[2K"
	clearRest   = "\x1b[J"
	// inverse is a style that is no colour.
	inverse = "7"
)

const watchInterval = time.Second

// watchStatus shows the live view on a terminal. Elsewhere it prints each status after the last, in JSON one a line.
func watchStatus(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	out := cmd.Root().Writer
	if newPage(out).terminal && !cmd.Bool("json") {
		return watchLive(ctx, out, e)
	}
	for {
		report, err := shellStatus(e, out)
		if err != nil {
			return err
		}
		if cmd.Bool("json") {
			err = json.NewEncoder(out).Encode(report)
		} else {
			p := newPage(out)
			report.write(p)
			_, err = io.WriteString(out, p.String()+"\n")
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
			e.Config = shellSettings()
		}
	}
}

// watchLive draws a frame each second and after each key. It has keys only if its input is a terminal too.
func watchLive(ctx context.Context, out io.Writer, e *engine.Engine) error {
	var keys <-chan string
	input := int(os.Stdin.Fd())
	if before, err := term.MakeRaw(input); err == nil {
		defer func() { _ = term.Restore(input, before) }()
		keys = readKeys(ctx, os.Stdin)
	}
	_, _ = io.WriteString(out, enterScreen)
	defer func() { _, _ = io.WriteString(out, leaveScreen) }()

	v := view{engine: e, isPerson: requirePerson(e) == nil, names: &nameCache{}}
	var request viewRequest
	for {
		request.Columns, request.Rows = terminalSize(out)
		f, err := v.next(request)
		if err != nil || f.Closed {
			return err
		}
		if keys == nil {
			f.Keys = nil
		}
		if _, err := io.WriteString(out, f.onTerminal(newPage(out), request.Columns)); err != nil {
			return err
		}
		request = viewRequest{Cursor: f.Cursor}
		select {
		case <-ctx.Done():
			return nil
		case request.Key = <-keys:
		case <-time.After(watchInterval):
			e.Config = shellSettings()
		}
	}
}

// onTerminal returns what draws the frame over the last.
func (f frame) onTerminal(p *page, columns int) string {
	styles := map[lineStyle]string{headingLine: bold, warningLine: yellow, selectedLine: inverse}
	for _, line := range f.Lines {
		p.styled(styles[line.Style], "%s", line.Text)
	}
	var keys []string
	for _, key := range f.Keys {
		keys = append(keys, key.Key+": "+key.Label)
	}
	// The last line has no line end, which would scroll a full screen.
	text := strings.ReplaceAll(p.String(), "\n", "\r\n"+clearLine) + textfile.Cut(strings.Join(keys, "  "), columns-1)
	return cursorToTop + clearLine + text + clearRest
}

// readKeys delivers the keys of a terminal in raw mode. The end of its input is the key that quits.
func readKeys(ctx context.Context, terminal io.Reader) <-chan string {
	keys := make(chan string)
	go func() {
		buffer := make([]byte, 256)
		for {
			n, err := terminal.Read(buffer)
			typed := keysIn(string(buffer[:n]))
			if err != nil {
				typed = []string{quitKey}
			}
			for _, key := range typed {
				select {
				case keys <- key:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return keys
}

// keysIn reads what a terminal has sent at once. The arrows move, and Ctrl-C, Ctrl-D and Esc quit. Any other text of
// several characters counts only as far as it moves: it may have been pasted, and hold a yes.
func keysIn(input string) (keys []string) {
	if input == "\x1b" || strings.ContainsAny(input, "\x03\x04") {
		return []string{quitKey}
	}
	if len(input) == 1 {
		return []string{strings.ToLower(input)}
	}
	arrows := strings.NewReplacer("\x1b[A", upKey, "\x1bOA", upKey, "\x1b[B", downKey, "\x1bOB", downKey)
	for key := range strings.SplitSeq(arrows.Replace(input), "") {
		if key != upKey && key != downKey {
			break
		}
		keys = append(keys, key)
	}
	return keys
}
