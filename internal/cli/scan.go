package cli

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

// rowsListed is how many lock-outs or interventions the terminal shows. JSON has them all.
const rowsListed = 8

func daysFlag() cli.Flag {
	return &cli.StringFlag{Name: "days", Usage: "only the last `N` days, today included (default: all)"}
}

// scanDays reads the transcripts of the days that --days asks for. With steps it keeps what a replay needs.
func scanDays(cmd *cli.Command, settings *config.Config, steps bool) (*history.History, error) {
	var since time.Time
	if cmd.IsSet("days") {
		days, err := parseDays(cmd.String("days"))
		if err != nil {
			return nil, err
		}
		year, month, day := time.Now().Date()
		since = time.Date(year, month, day-days+1, 0, 0, 0, 0, time.Local)
	}
	return scan(history.Options{Since: since, Prices: settings.Prices, Steps: steps}), nil
}

// scan reads the transcripts, and shows its progress on a terminal.
func scan(o history.Options) *history.History {
	// Reading leaves little garbage, so collecting it early saves memory and costs hardly any time.
	debug.SetGCPercent(60)
	line := newProgress()
	defer line.update("")
	o.Progress = func(done, total int) { line.update(fmt.Sprintf("Reading transcripts: %d of %d", done, total)) }
	return history.Scan(all.Harnesses(), o)
}

// scanSummary says what a scan found, and what it could not read.
type scanSummary struct {
	Files   int                `json:"files"`
	Roots   []string           `json:"roots"`
	Skipped transcript.Skipped `json:"skipped"`
}

func summarizeScan(h *history.History) scanSummary {
	return scanSummary{Files: h.Files, Roots: h.Roots, Skipped: h.Skipped}
}

func (r scanSummary) write(p *page) {
	if r.Files == 0 {
		p.heading("No transcripts were found in:")
		for _, root := range r.Roots {
			p.line("  %s", root)
		}
	}
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, words.Count(n, one, many))
		}
	}
	add(r.Skipped.Torn, "torn line", "torn lines")
	add(r.Skipped.Foreign, "line that is not a transcript's", "lines that are not a transcript's")
	add(r.Skipped.Huge, "line of over 256 MiB", "lines of over 256 MiB")
	add(r.Skipped.Unreadable, "file that cannot be read", "files that cannot be read")
	if len(parts) > 0 {
		p.heading("Left out")
		p.wrap("  ", words.List(parts)+", as in:")
		for _, example := range r.Skipped.Examples {
			p.line("  %s", example)
		}
	}
}
