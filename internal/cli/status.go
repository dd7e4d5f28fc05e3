package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/price"
	"agent-guard/internal/words"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show plan windows, live loops, limits and holds", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "watch", Usage: "keep it up to date until interrupted"}},
		Action: withEngine(func(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
			if cmd.Bool("watch") {
				return watchStatus(ctx, cmd, e)
			}
			report, err := newStatus(e, "")
			if err != nil {
				return err
			}
			return show(cmd, report, func(p *page) { report.write(p, "") })
		}),
	}
}

// The escape sequences with which a terminal is redrawn.
const (
	enterScreen = "\x1b[?1049h"
	leaveScreen = "\x1b[?1049l"
	cursorToTop = "\x1b[H"
	clearLine   = "\x1b[K"
	clearRest   = "\x1b[J"
)

// watchStatus redraws a terminal each second. Elsewhere it prints each status after the last, in JSON one a line.
func watchStatus(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	out := cmd.Root().Writer
	redraws := newPage(out).terminal && !cmd.Bool("json")
	if redraws {
		_, _ = io.WriteString(out, enterScreen)
		defer func() { _, _ = io.WriteString(out, leaveScreen) }()
	}
	for {
		report, err := newStatus(e, "")
		if err != nil {
			return err
		}
		p := newPage(out)
		report.write(p, "")
		switch {
		case cmd.Bool("json"):
			err = json.NewEncoder(out).Encode(report)
		case redraws:
			_, err = io.WriteString(out, cursorToTop+strings.ReplaceAll(p.String(), "\n", clearLine+"\n")+clearRest)
		default:
			_, err = io.WriteString(out, p.String()+"\n")
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
			e.Config = shellSettings()
		}
	}
}

type statusReport struct {
	Time time.Time `json:"time"`
	guard.Status
	Ignored     []string `json:"ignored_settings"`
	JobTroubles []string `json:"job_troubles"`
	// Guessed is the live loops' models whose price is a guess.
	Guessed []string `json:"guessed_models"`
}

func newStatus(e *engine.Engine, session string) (statusReport, error) {
	status, err := e.Status(session)
	return statusReport{
		Time:        e.Now(),
		Status:      status,
		Ignored:     orEmpty(e.Config.Problems),
		JobTroubles: orEmpty(jobTroubles()),
		Guessed:     orEmpty(guessedModels(status, e.Config.Prices)),
	}, err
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

// write lays the status out. current is the session in which it is shown, if any.
func (r statusReport) write(p *page, current string) {
	p.styled(bold, "%s", describeMode(r.Mode))
	for _, hold := range r.Holds {
		p.styled(yellow, "On this machine: %s.", hold)
	}
	r.writeWindows(p)
	p.heading("Limits")
	var rows [][]string
	for _, use := range r.Limits {
		fraction := 0.0
		if use.Limit > 0 {
			fraction = use.Used / use.Limit
		}
		rows = append(rows, []string{use.Rule, p.bar(fraction) + use.Text})
	}
	p.table("  ", rows)
	r.writeMachines(p)
	if len(r.Sessions) == 0 {
		p.heading("No live sessions")
	}
	for _, s := range r.Sessions {
		writeSession(p, s, s.ID == current, r.Guessed)
	}
	if len(r.JobTroubles) > 0 {
		p.heading("Jobs")
	}
	for _, trouble := range r.JobTroubles {
		p.styled(red, "  %s", trouble)
	}
	writeIgnored(p, r.Ignored)
}

func (r statusReport) writeWindows(p *page) {
	if len(r.Windows) == 0 {
		return
	}
	p.heading("Plan windows")
	var rows [][]string
	for _, w := range r.Windows {
		var forecast []string
		if !w.FullAt.IsZero() {
			forecast = append(forecast, "full at "+words.Clock(w.FullAt, r.Time))
		}
		if !w.ResetsAt.IsZero() {
			forecast = append(forecast, "resets "+words.Clock(w.ResetsAt, r.Time))
		}
		rows = append(rows, []string{
			w.Harness + " " + guard.WindowName(w.Kind),
			p.bar(w.Percent/100) + words.Number(w.Percent) + "%",
			strings.Join(forecast, ", "),
		})
	}
	p.table("  ", rows)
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

func writeSession(p *page, s guard.SessionStatus, current bool, guessed []string) {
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
	if current {
		title = "This session"
	}
	p.heading("%s %s (%s)", title, guard.ShortID(s.ID), strings.Join(about, ", "))
	var rows [][]string
	for i, loop := range s.Loops {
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
			branch(s.Loops, i) + loop.Name, loop.State, loop.Model, words.Tokens(loop.Context) + " context",
			words.Count(loop.Requests, "request", "requests"), spend, pace,
		})
	}
	p.table("  ", rows)
	if s.Budget.Text != "" {
		p.line("  budget: %s%s", p.bar(s.Budget.Used), s.Budget.Text)
	}
	if len(s.Holds) > 0 {
		p.styled(yellow, "  holds: %s", strings.Join(s.Holds, "; "))
	}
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

func writeIgnored(p *page, problems []string) {
	if len(problems) > 0 {
		p.heading("Mistakes in the settings")
	}
	for _, problem := range problems {
		p.styled(yellow, "  %s", problem)
	}
}
