package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/term"

	"agent-guard/internal/sys/textfile"
)

// page builds a report. It escapes control characters in whatever is put on it, and has colour and bars only on
// a terminal.
type page struct {
	strings.Builder
	terminal, colour bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newPage(w io.Writer) *page {
	terminal := isTerminal(w) && os.Getenv("TERM") != "dumb"
	return &page{terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// minuteLayout is how reports give a time.
const minuteLayout = "2006-01-02 15:04"

// Styles, as the parameters of a terminal's escape sequence.
const (
	plain  = ""
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (p *page) line(format string, args ...any) { p.styled(plain, format, args...) }

func (p *page) styled(style, format string, args ...any) {
	text := textfile.Plain(fmt.Sprintf(format, args...))
	if p.colour && style != plain {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.WriteString(text + "\n")
}

// heading begins a section.
func (p *page) heading(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.styled(bold, format, args...)
}

// table aligns rows in columns, under an indent.
func (p *page) table(indent string, rows [][]string) {
	cells := plainGrid(rows)
	widths := cells.widths()
	for _, row := range cells {
		p.WriteString(indent + alignRow(row, widths) + "\n")
	}
}

// bar draws a fraction from 0 to 1, followed by a space. Off a terminal it is empty.
func (p *page) bar(fraction float64) string {
	const width = 12
	if !p.terminal {
		return ""
	}
	full := 0
	if fraction > 0 {
		full = int(math.Ceil(min(fraction, 1) * width))
	}
	return strings.Repeat("█", full) + strings.Repeat("░", width-full) + " "
}
