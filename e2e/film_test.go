package e2e

import (
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The sizes of a film, in pixels.
const (
	cellWidth  = 8.4
	cellHeight = 18
	filmMargin = 12
)

// film is a series of a terminal's screens, which it draws as one animated SVG with no script.
type film struct {
	term          *terminal
	columns, rows int
	frames        []filmFrame
	// poster is the frame for viewers that show no animation.
	poster int
}

// filmFrame is a screen with its colour codes, and how long it is shown.
type filmFrame struct {
	screen string
	lasts  time.Duration
}

func newFilm(term *terminal, columns, rows int) *film {
	term.tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
	term.await("the new width", func() bool {
		return strings.Contains(term.screen(), " "+strings.Repeat("─", columns)+" ")
	})
	return &film{term: term, columns: columns, rows: rows}
}

// shoot adds the screen once it shows these parts.
func (f *film) shoot(lasts time.Duration, parts ...string) {
	f.term.t.Helper()
	f.term.see(parts...)
	f.frames = append(f.frames, filmFrame{f.term.tmux("capture-pane", "-p", "-e"), lasts})
}

func (f *film) markPoster() { f.poster = len(f.frames) - 1 }

const filmTemplate = `<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%[2]d" viewBox="0 0 %.0[1]f %[2]d">
<style>
text { font: 14px Menlo, Consolas, "DejaVu Sans Mono", monospace; white-space: pre }
#strip { transform: translateY(-%[3]dpx); animation: play %[4]dms step-end infinite }
@media (prefers-reduced-motion) { #strip { animation: none } }
@keyframes play {
%[5]s}
</style>
<rect width="100%%" height="100%%" rx="6" fill="#1c1c1c"/>
<g id="strip" fill="#e4e4e4">
%[6]s</g>
</svg>
`

// svg stacks the frames in a strip, which moves up by one frame at a time.
func (f *film) svg() string {
	width := float64(f.columns)*cellWidth + 2*filmMargin
	height := f.rows*cellHeight + 2*filmMargin
	var total, elapsed time.Duration
	for _, frame := range f.frames {
		total += frame.lasts
	}
	var steps, strip strings.Builder
	for i, frame := range f.frames {
		fmt.Fprintf(&steps, "%.1f%% { transform: translateY(-%dpx) }\n", 100*elapsed.Seconds()/total.Seconds(), i*height)
		top := i*height + filmMargin
		fmt.Fprintf(&strip, "<g transform=\"translate(%d %d)\">\n%s</g>\n", filmMargin, top, draw(frame.screen))
		elapsed += frame.lasts
	}
	return fmt.Sprintf(filmTemplate, width, height, f.poster*height, total.Milliseconds(), &steps, &strip)
}

// screenPiece matches a code that sets the style, a hyperlink's code, or a run of text.
var screenPiece = regexp.MustCompile("\x1b\\[([0-9;]*)m|\x1b\\]8;.*?\x1b\\\\|([^\x1b]+)")

// commonGlyphs replaces the characters that many fonts lack.
var commonGlyphs = strings.NewReplacer("⎿", "└", "⏵", "▸")

// draw gives each run of text its own place and width, so that the columns line up in any font.
func draw(screen string) string {
	var drawing strings.Builder
	var style pen
	for row, line := range strings.Split(commonGlyphs.Replace(screen), "\n") {
		column := 0
		for _, piece := range screenPiece.FindAllStringSubmatch(line, -1) {
			codes, text := piece[1], piece[2]
			if codes != "" {
				style.apply(codes)
			}
			cells := utf8.RuneCountInString(text)
			if strings.TrimSpace(text) != "" {
				left, baseline := float64(column)*cellWidth, (row+1)*cellHeight-4
				fmt.Fprintf(&drawing, "<text x=\"%.1f\" y=\"%d\" textLength=\"%.1f\"%s>%s</text>\n",
					left, baseline, float64(cells)*cellWidth, style.attributes(), html.EscapeString(text))
			}
			column += cells
		}
	}
	return drawing.String()
}

// pen is the style in which a terminal writes. Backgrounds are left out.
type pen struct {
	colour    string
	bold, dim bool
}

// apply takes the parameters of one of tmux's style codes, such as "38;5;174" or "0;1".
func (p *pen) apply(codes string) {
	if index, ok := strings.CutPrefix(codes, "38;5;"); ok {
		p.colour = xtermColour(index)
		return
	}
	if strings.HasPrefix(codes, "48;") {
		return
	}
	for code := range strings.SplitSeq(codes, ";") {
		switch code {
		case "0":
			*p = pen{}
		case "1":
			p.bold = true
		case "2":
			p.dim = true
		case "39":
			p.colour = ""
		}
	}
}

func (p *pen) attributes() (attributes string) {
	if p.colour != "" {
		attributes += fmt.Sprintf(" fill=%q", p.colour)
	}
	if p.bold {
		attributes += ` style="font-weight:bold"`
	}
	if p.dim {
		attributes += ` opacity=".6"`
	}
	return attributes
}

// xtermColour is a colour of the 256-colour palette. The first 16 depend on the terminal, and get the default.
func xtermColour(index string) string {
	n, _ := strconv.Atoi(index)
	switch {
	case n >= 232:
		return "#" + strings.Repeat(fmt.Sprintf("%02x", 8+10*(n-232)), 3)
	case n >= 16:
		levels := []string{"00", "5f", "87", "af", "d7", "ff"}
		return "#" + levels[(n-16)/36] + levels[(n-16)/6%6] + levels[(n-16)%6]
	}
	return ""
}
