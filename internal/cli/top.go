package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/textfile"
)

// This file lays out the live view of every session's loops. `status --watch` draws it in a terminal, and a shim in a
// pane of its harness. steer.go has its keys.

// frame is one picture of the view.
type frame struct {
	Lines []frameLine `json:"lines"`
	// Keys is those that do something now. They are drawn below the lines.
	Keys []frameKey `json:"keys"`
	// Cursor comes back with the next request, so whoever draws the view is all that remembers it.
	Cursor cursor `json:"cursor"`
	// Closed means that the person has left the view.
	Closed bool `json:"closed,omitempty"`
}

type frameLine struct {
	Text  string    `json:"text"`
	Style lineStyle `json:"style,omitempty"`
}

type lineStyle string

const (
	headingLine  lineStyle = "heading"
	warningLine  lineStyle = "warning"
	selectedLine lineStyle = "selected"
)

// target is a loop that can be selected. A main loop stands for its whole session.
type target struct {
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
}

// targets lists the loops in the order of their rows.
func (r statusReport) targets() (all []target) {
	for _, s := range r.Sessions {
		for _, loop := range s.Loops {
			all = append(all, target{s.ID, loop.Key})
		}
	}
	return all
}

// holdStill orders the sessions so that no row moves as they work: this one first, then the oldest.
func (r statusReport) holdStill() {
	rank := func(s guard.SessionStatus) int {
		if s.ID == r.current {
			return 0
		}
		return 1
	}
	slices.SortFunc(r.Sessions, func(a, b guard.SessionStatus) int {
		return cmp.Or(rank(a)-rank(b), a.Opened.Compare(b.Opened), cmp.Compare(a.ID, b.ID))
	})
}

// label is a session's name, with its id where the name does not tell it from the others.
func (r statusReport) label(s guard.SessionStatus) string {
	id := textfile.Plain(guard.ShortID(s.ID))
	isTwin := func(other guard.SessionStatus) bool { return other.ID != s.ID && other.Name == s.Name }
	switch {
	case s.Folder == "" && s.Title == "":
		return "session " + id
	case slices.ContainsFunc(r.Sessions, isTwin):
		return id + " " + s.Name
	}
	return s.Name
}

// layOut fills at most that many lines. The list gives way to the message, and the heading to the list.
func (r statusReport) layOut(selected target, message string, height int) []frameLine {
	const fewestListed = 8
	var foot []frameLine
	for _, text := range breakLines(message, r.width) {
		foot = append(foot, frameLine{text, headingLine})
	}
	list := r.listLines(selected)
	head := r.headLines()
	head = head[:max(0, min(len(head), height-len(foot)-min(len(list), fewestListed)))]
	lines := slices.Concat(head, scrolled(list, max(1, height-len(head)-len(foot))), foot)
	for i := range lines {
		lines[i].Text = textfile.Cut(textfile.Plain(lines[i].Text), r.width)
	}
	return lines
}

func (r statusReport) headLines() (lines []frameLine) {
	if r.Mode == guard.Off || r.Mode == guard.Observe {
		lines = append(lines, frameLine{describeMode(r.Mode), warningLine})
	}
	for _, hold := range r.Holds {
		lines = append(lines, frameLine{"On this machine: " + hold + ".", warningLine})
	}
	// The first limit is that of the slots.
	lines = append(lines, frameLine{Text: r.Limits[0].Text})
	for _, text := range r.windowLines(&page{terminal: true}) {
		lines = append(lines, frameLine{Text: text})
	}
	return append(lines, frameLine{})
}

// listLines has a row for each loop, where a main loop goes by its session's name, and below them the session's holds.
func (r statusReport) listLines(selected target) (lines []frameLine) {
	if len(r.Sessions) == 0 {
		return []frameLine{{"No live sessions", headingLine}}
	}
	var rows grid
	for _, s := range r.Sessions {
		own := loopRows(s, r.Guessed)
		own[0][nameColumn] = r.label(s)
		rows = append(rows, own...)
	}
	texts := fitLoops(rows, r.inner())
	for _, s := range r.Sessions {
		for i, loop := range s.Loops {
			line := frameLine{Text: "  " + texts[i]}
			if selected == (target{s.ID, loop.Key}) {
				line = frameLine{"> " + texts[i], selectedLine}
			} else if i == 0 {
				line.Style = headingLine
			}
			lines = append(lines, line)
		}
		texts = texts[len(s.Loops):]
		if len(s.Holds) > 0 {
			lines = append(lines, frameLine{"    " + strings.Join(s.Holds, " · "), warningLine})
		}
	}
	return lines
}

// scrolled returns the part of a list around its selected line, and says how much is left out.
func scrolled(list []frameLine, height int) []frameLine {
	if len(list) <= height {
		return list
	}
	shown := max(1, height-1)
	selected := slices.IndexFunc(list, func(line frameLine) bool { return line.Style == selectedLine })
	first := max(0, min(selected-shown/2, len(list)-shown))
	var more frameLine
	if first > 0 {
		more.Text = fmt.Sprintf("  ↑ %d more", first)
	}
	if below := len(list) - first - shown; below > 0 {
		more.Text += fmt.Sprintf("  ↓ %d more", below)
	}
	return append(slices.Clone(list[first:first+shown]), more)[:height]
}
