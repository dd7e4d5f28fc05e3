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
	term := newBox(t, func(r drill.Request) drill.Reply {
		if r.Agent != "" {
			return drill.Do(waitForRelease())
		}
		return inOrder(drill.Do(drill.Agents(20, "Review package")...))(r)
	}).attend()
	defer term.release()
	term.tmux("resize-window", "-x", fmt.Sprint(columns))
	term.send("Review every package")
	term.see("4 agents are running, and the limit is 4", dialog)

	screen := term.tmux("capture-pane", "-p")
	from := strings.LastIndex(screen[:strings.Index(screen, "4 agents are running")], strings.Repeat("─", columns))
	lines := strings.Split(screen[from:], "\n")
	var rows strings.Builder
	height := 0
	for i := 0; !strings.Contains(rows.String(), dialog); i++ {
		height += lineHeight
		colour := map[bool]string{true: "#b1b9f9", false: "#e4e4e4"}[strings.Contains(lines[i], "❯")]
		fmt.Fprintf(&rows, "<text x=\"12\" y=\"%d\" fill=%q xml:space=\"preserve\">%s</text>\n", height, colour, html.EscapeString(lines[i]))
	}
	contains(t, rows.String(), "Queue", "Allow")
	if path := os.Getenv("PICTURE"); path != "" {
		const frame = `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="monospace" font-size="14">
<rect width="100%%" height="100%%" rx="6" fill="#1c1c1c"/>
%s</svg>
`
		must(t, os.WriteFile(path, fmt.Appendf(nil, frame, columns*columnWidth+24, height+lineHeight, rows.String()), 0o644))
	}
}
