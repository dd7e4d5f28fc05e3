package cli

import (
	"fmt"
	"strings"

	"agent-guard/internal/harness/all"
	"agent-guard/internal/history"
)

const adviceOverlaps = "Each figure is for that change alone. They overlap, so do not add them up."

// savingText gives no dollars for a plan, which would have cost the same.
func savingText(a history.Advice) string {
	title := all.Named(a.Harness).Manual.Title
	if a.OnPlan {
		return fmt.Sprintf("about %s of your use of %s", shareOf(a.Share, 1), title)
	}
	return fmt.Sprintf("about $%.0f, or %s of the cost of %s", a.USD, shareOf(a.Share, 1), title)
}

// howParts splits an advice's instruction, so that what is to be typed is at the odd places.
func howParts(a history.Advice) []string {
	parts := strings.Split(a.How, "`")
	for i, part := range parts {
		parts[i] = fromHome(part)
	}
	return parts
}

func writeAdvice(p *page, advice []history.Advice) {
	if len(advice) == 0 {
		return
	}
	p.heading("What would have saved most")
	for _, a := range advice {
		p.wrap("  ", a.Change+": "+savingText(a))
		p.wrap("    ", strings.Join(howParts(a), "`"))
		p.wrap("    ", a.Assumes)
	}
	if len(advice) > 1 {
		p.wrap("  ", adviceOverlaps)
	}
}
