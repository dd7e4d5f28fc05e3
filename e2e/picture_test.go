package e2e

import (
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"agent-guard/internal/drill"
)

// TestPictureOfTheDialog writes the screen to the file that PICTURE names, if any.
func TestPictureOfTheDialog(t *testing.T) {
	const columns, columnWidth, lineHeight = 100, 8.4, 18
	b := newBox(t, func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return drill.Do(waitForRelease())
		}
		if strings.Contains(r.News, "Review every") {
			return drill.Do(drill.Agents(40, "Review package")...).OnPlan(41, 20)
		}
		// Earlier work shows the guard what a dollar takes of the window.
		reply := drill.Do(drill.Distinct(r.Step)).At(20_000).OnPlan(float64(35+r.Step), 20)
		reply.Usage.Output = 20_000
		if r.Step >= 6 {
			reply.Calls = nil
		}
		return reply
	})
	b.OnPlan = true
	term := b.attend("--model", "opus")
	term.turn("Tidy up first")
	defer term.release()
	term.tmux("resize-window", "-x", fmt.Sprint(columns))
	term.send("Review every package")
	term.see("Start 40 agents on Opus? About $", "% of your 5-hour window (now 41% full", dialog)

	screen := term.tmux("capture-pane", "-p")
	from := strings.LastIndex(screen[:strings.Index(screen, "Start 40 agents")], strings.Repeat("─", columns))
	lines := strings.Split(screen[from:], "\n")
	var rows strings.Builder
	height := 0
	for i := 0; !strings.Contains(rows.String(), dialog); i++ {
		height += lineHeight
		colour := map[bool]string{true: "#b1b9f9", false: "#e4e4e4"}[strings.Contains(lines[i], "❯")]
		fmt.Fprintf(&rows, "<text x=\"12\" y=\"%d\" fill=%q xml:space=\"preserve\">%s</text>\n", height, colour, html.EscapeString(lines[i]))
	}
	contains(t, rows.String(), "Queue", "Go ahead", "Use Sonnet")
	if path := os.Getenv("PICTURE"); path != "" {
		const frame = `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="monospace" font-size="14">
<rect width="100%%" height="100%%" rx="6" fill="#1c1c1c"/>
%s</svg>
`
		must(t, os.WriteFile(path, fmt.Appendf(nil, frame, columns*columnWidth+24, height+lineHeight, rows.String()), 0o644))
	}
}
