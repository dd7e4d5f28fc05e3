package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/sys/filelock"
	"agent-guard/internal/words"
)

type doctorReport struct {
	OK        bool              `json:"ok"`
	Harnesses []harnessReport   `json:"harnesses"`
	Problems  []harness.Finding `json:"problems"`
	// StoreRoundTripMS is absent unless a shared store has answered.
	StoreRoundTripMS float64 `json:"store_round_trip_ms,omitempty"`
	// Notes need nothing done now, such as the faults of the last week.
	Notes []string `json:"notes"`
}

type harnessReport struct {
	Name       string            `json:"name"`
	LastCalled time.Time         `json:"last_called,omitzero"`
	Problems   []harness.Finding `json:"problems"`
}

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check that each harness is really calling the guard", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag()},
		Action: withEngine(func(ctx context.Context, cmd *cli.Command, e *engine.Engine) error {
			report := examine(ctx, e)
			if err := show(cmd, report, func(p *page) { report.write(p, e.Now()) }); err != nil || report.OK {
				return err
			}
			return errReported
		}),
	}
}

func examine(ctx context.Context, e *engine.Engine) doctorReport {
	r := doctorReport{Harnesses: []harnessReport{}, Problems: []harness.Finding{}, Notes: []string{}}
	add := func(problem, fix string) {
		r.Problems = append(r.Problems, harness.Finding{Problem: problem, Fix: fix})
	}
	if err := e.Probe(); err != nil {
		add("the state cannot be used, so sessions are unguarded: "+err.Error(), stateFix(err))
	}
	if e.Config.Store != "" {
		r.examineStore(e)
	}
	switch e.Config.Mode {
	case guard.Off:
		add("the guard is turned off", "remove the setting that `agent-guard config` shows for AGENT_GUARD")
	case guard.Observe:
		r.Notes = append(r.Notes, "The guard only observes, and enforces nothing.")
	}
	for _, problem := range e.Config.Problems {
		add(problem, "")
	}
	for _, trouble := range e.Troubles() {
		r.Notes = append(r.Notes, trouble.At.Format("2006-01-02 15:04: ")+trouble.Text)
	}
	healthy := true
	for _, h := range all.Harnesses() {
		if !h.Found() && !h.Installed() {
			continue
		}
		last, _ := e.LastCalled(h.Name)
		problems := append([]harness.Finding{}, h.Check(ctx)...)
		healthy = healthy && len(problems) == 0
		if note := standInNote(h); note != "" && len(problems) == 0 {
			r.Notes = append(r.Notes, note)
		}
		r.Notes = append(r.Notes, marketplaceNotes(h)...)
		r.Harnesses = append(r.Harnesses, harnessReport{h.Name, last, problems})
	}
	if len(r.Harnesses) == 0 {
		add("no harness was found", "install one of: "+harnessNames())
	}
	r.OK = healthy && len(r.Problems) == 0
	return r
}

func (r doctorReport) write(p *page, now time.Time) {
	for _, h := range r.Harnesses {
		p.heading("%s", h.Name)
		if len(h.Problems) == 0 {
			p.styled(green, "  ok: installed")
		}
		writeFindings(p, h.Problems)
		if h.LastCalled.IsZero() {
			p.line("  It has not called the guard yet. A session that was open before the install must be restarted.")
		} else {
			p.line("  It last called the guard %s ago.", words.Duration(now.Sub(h.LastCalled).Round(time.Second)))
		}
	}
	p.heading("State and settings")
	if len(r.Problems) == 0 {
		p.styled(green, "  ok")
	}
	if r.StoreRoundTripMS > 0 {
		p.line("  A round trip to the shared store takes %.1f ms.", r.StoreRoundTripMS)
	}
	writeFindings(p, r.Problems)
	for _, note := range r.Notes {
		p.styled(yellow, "  note: %s", note)
	}
}

// standInNote says what the person loses where command hooks do a plugin's work. Elsewhere it is empty.
func standInNote(h *harness.Harness) string {
	block, ok := h.HooksStandIn()
	if !ok {
		return ""
	}
	return block.String() + ". Command hooks guard " + h.Manual.Title + " instead. They stop runaways, " +
		"but cannot ask you or see a plan's windows."
}

func writeFindings(p *page, findings []harness.Finding) {
	for _, f := range findings {
		p.styled(red, "  problem: %s", f.Problem)
		if f.Fix != "" {
			p.line("      fix: %s", f.Fix)
		}
	}
}

// hasProblem reports whether an error has been named already.
func hasProblem(problems []harness.Finding, err error) bool {
	return slices.ContainsFunc(problems, func(f harness.Finding) bool { return strings.HasSuffix(f.Problem, err.Error()) })
}

func stateFix(err error) string {
	held, isHeld := errors.AsType[*filelock.HeldError](err)
	switch {
	case isHeld && held.PID != 0:
		return fmt.Sprintf("let it go on with `kill -CONT %d`, or end it with `kill -9 %[1]d`", held.PID)
	case isHeld:
		return "find it with `lsof " + held.Path + "`, here and in any container that shares the folder, and end it"
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return "there is no space on that disk: free some, or set XDG_STATE_HOME to a folder on another"
	}
	return "make that path writable, or set XDG_STATE_HOME"
}
