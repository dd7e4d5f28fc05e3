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
	subjectWidth     = 72
	minHeadlineWidth = 20
	// troublesListed bounds the violations and warnings in a commit's body.
	troublesListed = 50
)

// commitMessage words a run's commit. Each text of the run's stays on one line, so that none can pose as a trailer.
func commitMessage(r *Run) string {
	subject := subjectPrefix(r)
	first, _, _ := strings.Cut(strings.TrimSpace(r.Summary), "\n")
	headline := []rune(textfile.Plain(cmp.Or(first, words.Count(len(r.Changes), "path", "paths")+" changed")))
	if room := max(minHeadlineWidth, subjectWidth-len(subject)); len(headline) > room {
		headline = append(headline[:room-1], '…')
	}
	var body []string
	if r.Summary != "" && string(headline) != r.Summary {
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
	}
	return fmt.Sprintf("%s: %s\n\n%s\n\nAgent-Guard-Run: %s\n", subject, string(headline), strings.Join(body, "\n"), r.ID)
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
