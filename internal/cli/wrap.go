package cli

import (
	"strings"

	"agent-guard/internal/sys/textfile"
)

// textWidth is what fits in 80 columns, also behind the margin that a harness gives a command's output.
const textWidth = 74

// wrap breaks a text into lines that fit, each under the indent. A word that is too long stays whole.
func (p *page) wrap(indent, text string) {
	for _, line := range breakLines(textfile.Plain(text), textWidth-len(indent)) {
		p.line("%s%s", indent, line)
	}
}

func breakLines(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		if last >= 0 && textfile.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// wrapped is a table whose last column is broken into lines that fit.
func (p *page) wrapped(indent string, rows [][]string) {
	for _, line := range plainGrid(rows).broken(textWidth - len(indent)) {
		p.line("%s%s", indent, line)
	}
}
