package cli

import (
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// The columns of a loop's row.
const (
	nameColumn = iota
	stateColumn
	modelColumn
	contextColumn
	requestsColumn
	spendColumn
	paceColumn
)

// loopRows has a row for each of a session's loops. guessed is the models whose price is a guess.
func loopRows(s guard.SessionStatus, guessed []string) (rows grid) {
	for i, loop := range s.Loops {
		name := branch(s.Loops, i) + loop.Name
		if loop.Task != "" {
			name += ": " + loop.Task
		}
		spend := words.Tokens(loop.Tokens) + " tokens"
		pace := words.Tokens(int64(loop.TokensPerMinute)) + "/min"
		if s.Billing != guard.OnPlan && loop.USD > 0 {
			spend = fmt.Sprintf("est. $%.2f", loop.USD)
			pace = fmt.Sprintf("$%.2f/min", loop.USDPerMinute)
			if slices.Contains(guessed, loop.Model) {
				spend += " (a guess)"
			}
		}
		rows = append(rows, []string{
			nameColumn: name, stateColumn: loop.State, modelColumn: textfile.Plain(loop.Model),
			contextColumn:  words.Tokens(loop.Context) + " context",
			requestsColumn: words.Count(loop.Requests, "request", "requests"),
			spendColumn:    spend, paceColumn: pace,
		})
	}
	return rows
}

// fitLoops lays out loops' rows. In a narrow terminal, a name that can be recognised counts for more than a figure.
func fitLoops(rows grid, width int) []string {
	const recognisable = 32
	return rows.narrowed(width, recognisable, requestsColumn, modelColumn, contextColumn, paceColumn)
}

// branch draws the lines that join loop i to the tree.
func branch(loops []guard.LoopStatus, i int) string {
	// continues reports whether the line at a depth goes on to a later loop.
	continues := func(depth int64) bool {
		for _, later := range loops[i+1:] {
			if later.Depth <= depth {
				return later.Depth == depth
			}
		}
		return false
	}
	var lines strings.Builder
	for depth := int64(1); depth <= loops[i].Depth; depth++ {
		innermost := depth == loops[i].Depth
		switch {
		case innermost && continues(depth):
			lines.WriteString("├ ")
		case innermost:
			lines.WriteString("└ ")
		case continues(depth):
			lines.WriteString("│ ")
		default:
			lines.WriteString("  ")
		}
	}
	return lines.String()
}
