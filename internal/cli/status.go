package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/price"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/transport/bridge"
	"agent-guard/internal/words"
)

func statusCommand() *cli.Command {
	watch := &cli.BoolFlag{Name: "watch", Usage: "keep every session's loops in view, with keys to stop or release one"}
	return &cli.Command{
		Name: "status", Usage: "show plan windows, live loops, limits and holds", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag(), watch},
		Action: withEngine(func(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
			if cmd.Bool("watch") {
				return watchStatus(ctx, cmd, e)
			}
			report, err := shellStatus(e, cmd.Root().Writer)
			if err != nil {
				return err
			}
			// A harness of the user's own needs no install.
			if len(report.Sessions) == 0 {
				report.isUninstalled = !slices.ContainsFunc(all.Harnesses(), (*harness.Harness).Installed)
			}
			return show(cmd, report, report.write)
		}),
	}
}

type statusReport struct {
	Time time.Time `json:"time"`
	guard.Status
	Ignored     []string `json:"ignored_settings"`
	JobTroubles []string `json:"job_troubles"`
	// Guessed is the live loops' models whose price is a guess.
	Guessed []string `json:"guessed_models"`

	// current is the session in which it is shown, if any, and width the columns that it may take.
	current string
	width   int
	// isUninstalled means that no harness would call the guard.
	isUninstalled bool
}

// newStatus names no session.
func newStatus(e *engine.Engine, current string, width int) (statusReport, error) {
	status, err := e.Status(current)
	return statusReport{
		Time:        e.Now(),
		Status:      status,
		Ignored:     orEmpty(e.Config.Problems),
		JobTroubles: orEmpty(jobTroubles()),
		Guessed:     orEmpty(guessedModels(status, e.Config.Prices)),
		current:     current,
		width:       width,
	}, err
}

// shellStatus has names only for a person: a model that runs the command must not read other sessions' titles.
func shellStatus(e *engine.Engine, out io.Writer) (statusReport, error) {
	width, _ := terminalSize(out)
	report, err := newStatus(e, "", width)
	if len(report.Sessions) > 0 && requirePerson(e) == nil {
		nameSessions(e, report.Sessions)
	}
	return report, err
}

// slashStatus is the status inside a session. Unless the person alone reads it, it names only that session.
func slashStatus(e *engine.Engine, command bridge.Command) (statusReport, error) {
	width := textWidth
	if command.MidTurn {
		width -= len(words.Prefix)
	}
	report, err := newStatus(e, command.Session, width)
	own := slices.IndexFunc(report.Sessions, func(s guard.SessionStatus) bool { return s.ID == command.Session })
	if command.Private {
		nameSessions(e, report.Sessions)
	} else if own >= 0 {
		nameSessions(e, report.Sessions[own:own+1])
	}
	return report, err
}

func guessedModels(status guard.Status, prices price.Overrides) (models []string) {
	for _, session := range status.Sessions {
		for _, loop := range session.Loops {
			if prices.Find(loop.Model).Guess && !slices.Contains(models, loop.Model) {
				models = append(models, loop.Model)
			}
		}
	}
	return models
}

func describeMode(mode guard.Mode) string {
	switch mode {
	case guard.Off:
		return "The guard is turned off in the settings."
	case guard.Observe:
		return "The guard only observes: it journals verdicts and enforces none."
	}
	return "The guard is on."
}

// headline says whether the guard is at work: in the reader's session, or from a shell on the machine.
func (r statusReport) headline() string {
	own := slices.IndexFunc(r.Sessions, func(s guard.SessionStatus) bool { return s.ID == r.current })
	switch {
	case r.Mode == guard.Off || r.Mode == guard.Observe:
	case own >= 0 && r.Sessions[own].Paused:
		return "The guard is off in this session for now."
	case own < 0 && r.Paused:
		return "The guard is off for now."
	case r.isUninstalled:
		return "The guard is on, but no harness has it yet. Run `agent-guard install`."
	}
	return describeMode(r.Mode)
}

func (r statusReport) write(p *page) {
	p.styled(bold, "%s", r.headline())
	for _, hold := range r.Holds {
		p.styled(yellow, "On this machine: %s.", hold)
	}
	if len(r.Windows) > 0 {
		p.heading("Plan windows")
	}
	p.indented(plain, r.windowLines(p)...)
	p.heading("Limits")
	p.indented(plain, r.limitLines(p)...)
	r.writeMachines(p)
	if len(r.Sessions) == 0 {
		p.heading("No live sessions")
	}
	for _, s := range r.Sessions {
		r.writeSession(p, s)
	}
	if len(r.JobTroubles) > 0 {
		p.heading("Jobs")
	}
	for _, trouble := range r.JobTroubles {
		p.styled(red, "  %s", trouble)
	}
	writeIgnored(p, r.Ignored)
}

// inner is the width under a heading.
func (r statusReport) inner() int { return r.width - 2 }

// windowLines takes the page only for its bars.
func (r statusReport) windowLines(p *page) []string {
	var rows grid
	for _, w := range r.Windows {
		var forecast []string
		if !w.FullAt.IsZero() {
			forecast = append(forecast, "full at "+words.Clock(w.FullAt, r.Time))
		}
		if !w.ResetsAt.IsZero() {
			forecast = append(forecast, "resets "+words.Clock(w.ResetsAt, r.Time))
		}
		name := textfile.Plain(w.Harness + " " + guard.WindowName(w.Kind))
		fullness := p.bar(w.Percent/100) + words.Number(w.Percent) + "%"
		rows = append(rows, []string{name, fullness, strings.Join(forecast, ", ")})
		if w.Pace != nil {
			rows = append(rows, []string{"", "", w.Pace.String()})
		}
	}
	return rows.broken(r.inner())
}

func (r statusReport) limitLines(p *page) []string {
	var rows grid
	for _, use := range r.Limits {
		fraction := 0.0
		if use.Limit > 0 {
			fraction = use.Used / use.Limit
		}
		rows = append(rows, []string{use.Rule, strings.TrimSpace(p.bar(fraction)), use.Text})
	}
	return rows.broken(r.inner())
}

func (r statusReport) writeMachines(p *page) {
	if len(r.Machines) == 0 {
		return
	}
	p.heading("Machines")
	var rows [][]string
	for _, m := range r.Machines {
		seen := "this one"
		if !m.This {
			seen = "seen " + words.Duration(max(0, r.Time.Sub(m.Seen)).Round(time.Second)) + " ago"
		}
		spent := fmt.Sprintf("est. $%.2f", m.DailyUSD)
		if m.DailyPoints > 0 {
			spent += " and " + words.Number(m.DailyPoints) + " weekly points"
		}
		rows = append(rows, []string{
			m.Name, seen,
			fmt.Sprintf("%d running, %d queued", m.Running, m.Queued),
			words.Count(m.Starts, "start", "starts"),
			spent + " unattended",
		})
	}
	p.table("  ", rows)
	if r.Disconnected != "" {
		p.styled(red, "  The shared store is out of reach, so this machine decides alone: %s", r.Disconnected)
	}
}

func (r statusReport) writeSession(p *page, s guard.SessionStatus) {
	attendance := "unattended"
	if s.Attended {
		attendance = "attended"
	}
	about := []string{s.Harness, attendance}
	if s.Billing != "" {
		about = append(about, string(s.Billing))
	}
	if s.Root != "" {
		about = append(about, "started from "+guard.ShortID(s.Root))
	}
	title := "Session"
	if s.ID == r.current {
		title = "This session"
	}
	title = fmt.Sprintf("%s %s (%s)", title, guard.ShortID(s.ID), strings.Join(about, ", "))
	if s.Folder == "" && s.Title == "" {
		p.heading("%s", title)
	} else {
		p.heading("%s", textfile.Cut(s.Name, r.width))
		p.indented(plain, breakLines(title, r.inner())...)
	}
	p.indented(plain, fitLoops(loopRows(s, r.Guessed), r.inner())...)
	if s.Budget.Text != "" {
		p.indented(plain, breakLines("budget: "+p.bar(s.Budget.Used)+s.Budget.Text, r.inner())...)
	}
	if len(s.Holds) > 0 {
		p.indented(yellow, breakLines("holds: "+strings.Join(s.Holds, "; "), r.inner())...)
	}
}

func writeIgnored(p *page, problems []string) {
	if len(problems) > 0 {
		p.heading("Mistakes in the settings")
	}
	for _, problem := range problems {
		p.styled(yellow, "  %s", problem)
	}
}
