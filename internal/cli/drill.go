package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/drill"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/sys/platform"
	"agent-guard/internal/words"
)

// shortDrill is played when no case is named.
var shortDrill = []string{"flat-fanout", "recursive-fanout", "refusal-storm", "endless-work", "ten-reviews"}

func drillCommand() *cli.Command {
	return &cli.Command{
		Name: "drill", ArgsUsage: "[HARNESS] [CASE...]",
		Usage:       "play incidents through your own client against a scripted API, at no cost",
		Description: "Without a case it plays " + strings.Join(shortDrill, ", ") + ".",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "all", Usage: "play every case"},
			&cli.BoolFlag{Name: "list", Usage: "list the cases"},
			&cli.StringFlag{Name: "client", Usage: "play through the program at `PATH`", TakesFile: true},
			&cli.StringFlag{Name: "harness", Usage: "play in this `HARNESS` (default: the first that is found)"},
			&cli.BoolFlag{Name: "hooks", Usage: "for claude-code, guard through command hooks"},
			&cli.StringFlag{
				Name: "marketplace", Usage: "for claude-code, install the guard from this folder or git `URL`", TakesFile: true,
			},
		},
		Action: runDrill,
	}
}

type drillResult struct {
	Case       string       `json:"case"`
	Story      string       `json:"story"`
	Legitimate bool         `json:"legitimate"`
	Promise    string       `json:"promise"`
	Unguarded  *drill.Tally `json:"unguarded,omitempty"`
	Guarded    *drill.Tally `json:"guarded,omitempty"`
	Kept       *bool        `json:"kept,omitempty"`
}

type drillReport struct {
	Results []drillResult `json:"results"`
	// Changed is the user's settings that differ from the defaults, for which the promises are made.
	Changed []config.Value `json:"changed_settings"`
}

func runDrill(ctx context.Context, cmd *cli.Command) error {
	stage, names, err := chooseStage(cmd)
	if err != nil {
		return err
	}
	if cmd.Bool("hooks") {
		stage = stage.WithHooks()
	}
	if source := cmd.String("marketplace"); source != "" {
		if stage, err = stage.WithMarketplace(source); err != nil {
			return usageError("--marketplace: %w", err)
		}
	}
	cases, err := chooseCases(cmd, stage.Cases(), names)
	if err != nil {
		return err
	}
	settings := shellSettings()
	report := drillReport{Changed: settings.Changed()}
	for _, c := range cases {
		result := drillResult{Case: c.Name, Story: c.Story, Legitimate: c.Legitimate, Promise: c.Promise}
		report.Results = append(report.Results, result)
	}
	if cmd.Bool("list") {
		return show(cmd, report, report.list)
	}
	rig, err := newRig(stage, cmd.String("client"), settings)
	if err != nil {
		return err
	}
	if err := report.play(ctx, rig, cases); err != nil {
		return err
	}
	if err := show(cmd, report, report.write); err != nil {
		return err
	}
	if len(report.Changed) == 0 && slices.ContainsFunc(report.Results, func(r drillResult) bool { return !*r.Kept }) {
		return errors.New("the guard did not keep a promise with this client; `agent-guard doctor` may say why")
	}
	return nil
}

// chooseStage also takes the harness from the first argument, and returns the arguments that name cases.
func chooseStage(cmd *cli.Command) (stage *drill.Stage, cases []string, err error) {
	if name := cmd.String("harness"); name != "" {
		stage = all.Stage(name)
		if stage == nil {
			return nil, nil, notAHarness(name)
		}
		return stage, cmd.Args().Slice(), nil
	}
	if stage := all.Stage(cmd.Args().First()); stage != nil {
		return stage, cmd.Args().Tail(), nil
	}
	found := slices.IndexFunc(all.Stages, func(s *drill.Stage) bool {
		_, err := findClient(s, cmd.String("client"))
		return err == nil && (s.Harness.Hooks != nil || !cmd.Bool("hooks"))
	})
	return all.Stages[max(found, 0)], cmd.Args().Slice(), nil
}

func chooseCases(cmd *cli.Command, playable []drill.Case, names []string) ([]drill.Case, error) {
	if cmd.Bool("all") || cmd.Bool("list") {
		return playable, nil
	}
	if len(names) == 0 {
		return slices.DeleteFunc(playable, func(c drill.Case) bool { return !slices.Contains(shortDrill, c.Name) }), nil
	}
	chosen := make([]drill.Case, len(names))
	for i, name := range names {
		at := slices.IndexFunc(playable, func(c drill.Case) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return nil, usageError("%.40q is not a case; `agent-guard drill --list` lists them", name)
		}
		chosen[i] = playable[at]
	}
	return chosen, nil
}

func newRig(stage *drill.Stage, givenClient string, settings *config.Config) (drill.Rig, error) {
	if platform.Name == platform.Windows {
		return drill.Rig{}, errors.New("drill does not work on Windows, as its cases are POSIX commands; run it in WSL")
	}
	client, err := findClient(stage, givenClient)
	if err != nil {
		return drill.Rig{}, err
	}
	self, err := os.Executable()
	return drill.Rig{Stage: stage, Client: client, Guard: self, Config: settings.TOML()}, err
}

func findClient(stage *drill.Stage, given string) (string, error) {
	client := given
	if client == "" {
		client = stage.Harness.Client()
	}
	if client == "" {
		return "", fmt.Errorf("`%s` is not on the PATH; install it, or name it with --client", stage.Program())
	}
	path, err := exec.LookPath(client)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// play fills in the results of the cases, until it is interrupted.
func (r drillReport) play(ctx context.Context, rig drill.Rig, cases []drill.Case) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i, c := range cases {
		label := fmt.Sprintf("[%d/%d] %s", i+1, len(cases), c.Name)
		if err := r.Results[i].play(ctx, rig, c, label); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

// play runs the case unguarded and then guarded.
func (r *drillResult) play(ctx context.Context, guarded drill.Rig, c drill.Case, label string) (err error) {
	unguarded := drill.Rig{Stage: guarded.Stage, Client: guarded.Client}
	r.Unguarded, err = playWithProgress(ctx, unguarded, c, label+", unguarded")
	if err != nil {
		return err
	}
	r.Guarded, err = playWithProgress(ctx, guarded, c, label+", guarded")
	r.Kept = new(c.Kept(*r.Guarded))
	return err
}

func playWithProgress(ctx context.Context, rig drill.Rig, c drill.Case, label string) (*drill.Tally, error) {
	line := func(t drill.Tally) string {
		agents := words.Count(t.Agents, "agent", "agents")
		requests := words.Count(t.Requests, "request", "requests")
		return fmt.Sprintf("%s: %s, %s, $%.2f", label, agents, requests, t.USD)
	}
	progress := newProgress()
	rig.Progress = func(t drill.Tally) { progress.update(line(t)) }
	tally, err := rig.Play(ctx, c)
	progress.finish(line(tally))
	return &tally, err
}

func (r drillReport) list(p *page) {
	var rows [][]string
	for _, result := range r.Results {
		rows = append(rows, []string{result.Case, result.Story, result.Promise})
	}
	p.table("", rows)
}

func (r drillReport) write(p *page) {
	p.heading("Unguarded → guarded, as counted by the scripted API")
	rows := [][]string{{"case", "agents", "at once", "requests", "est. dollars", "promise", ""}}
	for _, result := range r.Results {
		rows = append(rows, result.row())
	}
	p.table("", rows)
	if len(r.Changed) > 0 {
		p.heading("The promises are for the default settings. Yours differ:")
		writeValues(p, "  ", r.Changed)
	}
}

func (r drillResult) row() []string {
	before := r.Unguarded
	after := r.Guarded
	promise := r.Promise
	if before.Sessions != after.Sessions {
		promise += " (" + countChange(before.Sessions, after.Sessions) + " sessions)"
	} else if before.LockedOut {
		promise += " (locked out → " + words.Number(after.PlanPercent) + "%)"
	}
	kept := "NOT KEPT"
	if *r.Kept {
		kept = "kept"
	}
	return []string{
		r.Case,
		countChange(before.Agents, after.Agents),
		countChange(before.AgentsAtOnce, after.AgentsAtOnce),
		countChange(before.Requests, after.Requests),
		fmt.Sprintf("%.2f → %.2f", before.USD, after.USD),
		promise,
		kept,
	}
}

func countChange(before, after int) string {
	if before+after == 0 {
		return "-"
	}
	return strconv.Itoa(before) + " → " + strconv.Itoa(after)
}
