package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

const (
	subjectWidth          = 72
	minHeadlineWidth      = 20
	conventionalLineWidth = 100
	// troublesListed bounds the violations and warnings in a commit's body.
	troublesListed = 50
)

// commitMessage words a run's commit. Each text of the run's stays on one line, so that none can pose as a trailer.
// A conventional message has the form and the line length that commitlint asks for by default.
func commitMessage(r *Run, conventional bool) string {
	subject := subjectPrefix(r)
	if conventional {
		subject = "chore: job" + strings.TrimPrefix(subject, "Job")
	}
	first, _, _ := strings.Cut(strings.TrimSpace(r.Summary), "\n")
	headline := textfile.Plain(cmp.Or(first, words.Count(len(r.Changes), "path", "paths")+" changed"))
	headline = shorten(headline, max(minHeadlineWidth, subjectWidth-len(subject)))
	var body []string
	if r.Summary != "" && headline != r.Summary {
		body = append(body, "Summary: "+r.Summary)
	}
	for _, note := range r.Notes {
		body = append(body, "Note: "+note)
	}
	troubles := r.Troubles()
	troubles = troubles[:min(len(troubles), troublesListed)]
	for i, trouble := range troubles {
		troubles[i] = withoutLocalPaths(trouble)
	}
	body = slices.Concat(troubles, body, []string{r.Spend() + "."})
	for i, line := range body {
		body[i] = "- " + textfile.Plain(line)
		if conventional {
			body[i] = shorten(body[i], conventionalLineWidth)
		}
	}
	if conventional {
		headline = strings.TrimRight(headline, ".")
	}
	return fmt.Sprintf("%s: %s\n\n%s\n\nAgent-Guard-Run: %s\n", subject, headline, strings.Join(body, "\n"), r.ID)
}

func shorten(text string, width int) string {
	if letters := []rune(text); len(letters) > width {
		return string(letters[:width-1]) + "…"
	}
	return text
}

// subjectPrefix names the job, with each trouble in brackets: Job nightly [FAILED] [LOST WORK].
func subjectPrefix(r *Run) string {
	parts := []string{"Job", r.Job}
	for _, flag := range append([]string{r.Outcome}, r.alarms()...) {
		if flag != OK {
			parts = append(parts, "["+strings.ToUpper(flag)+"]")
		}
	}
	return strings.Join(parts, " ")
}
