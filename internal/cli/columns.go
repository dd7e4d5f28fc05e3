package cli

import (
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"agent-guard/internal/sys/textfile"
)

// columnGap lies between the columns of a table.
const columnGap = "  "

// anyWidth is the width of a pipe or a file, where nothing is cut or broken.
const anyWidth = 1 << 16

// terminalSize is anyWidth, in both directions, for all but a terminal that knows its size.
func terminalSize(w io.Writer) (columns, rows int) {
	if file, ok := w.(*os.File); ok {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
	}
	return anyWidth, anyWidth
}

// grid is rows of plain text. It counts columns as a terminal does.
type grid [][]string

// plainGrid escapes whatever in the cells a terminal would act on.
func plainGrid(rows [][]string) grid {
	g := make(grid, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			g[i] = append(g[i], textfile.Plain(cell))
		}
	}
	return g
}

func (g grid) widths() (widths []int) {
	for _, row := range g {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for i, cell := range row {
			widths[i] = max(widths[i], textfile.Width(cell))
		}
	}
	return widths
}

// span is how wide columns are with the gap behind each. An empty one takes no room.
func span(widths []int) (total int) {
	for _, width := range widths {
		if width > 0 {
			total += width + len(columnGap)
		}
	}
	return total
}

// alignRow cuts or pads each cell to its width.
func alignRow(row []string, widths []int) string {
	var line strings.Builder
	for i, cell := range row {
		if widths[i] > 0 {
			cell = textfile.Cut(cell, widths[i])
			line.WriteString(cell + strings.Repeat(" ", widths[i]-textfile.Width(cell)) + columnGap)
		}
	}
	return strings.TrimRight(line.String(), " ")
}

// broken lays the rows out, and goes on in further lines with a last cell that does not fit. Every row must have
// that cell.
func (g grid) broken(width int) (lines []string) {
	widths := g.widths()
	last := len(widths) - 1
	for _, row := range g {
		cells := slices.Clone(row)
		parts := breakLines(row[last], width-span(widths[:last]))
		for i := range max(1, len(parts)) {
			if i < len(parts) {
				cells[last] = parts[i]
			}
			lines = append(lines, alignRow(cells, widths))
			clear(cells)
		}
	}
	return lines
}

// narrowed lays out each row as one line. Where that is too wide, it cuts the first column down to least, and then
// leaves out the spare columns in their order.
func (g grid) narrowed(width, least int, spare ...int) (lines []string) {
	widths := g.widths()
	for _, column := range spare {
		if len(g) > 0 && min(widths[0], least)+span(widths[1:]) > width {
			widths[column] = 0
		}
	}
	for _, row := range g {
		widths[0] = max(1, min(widths[0], width-span(widths[1:])))
		lines = append(lines, alignRow(row, widths))
	}
	return lines
}

// indented puts lines on the page under its usual indent.
func (p *page) indented(style string, lines ...string) {
	for _, line := range lines {
		p.styled(style, "  %s", line)
	}
}
