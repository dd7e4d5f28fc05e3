package cli

import (
	"cmp"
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
	"agent-guard/internal/words"
)

// shortDrill is played when no case is named.
var shortDrill = []string{"flat-fanout", "recursive-fanout", "refusal-storm", "endless-work", "ten-reviews"}

func drillCommand() *cli.Command {
	return &cli.Command{
		Name: "drill", ArgsUsage: "[HARNESS] [CASE...]", Usage: "play incidents through your own client against a scripted API, at no cost",
		Description: "Without a case it plays " + strings.Join(shortDrill, ", ") + ".",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.BoolFlag{Name: "all", Usage: "play every case"},
			&cli.BoolFlag{Name: "list", Usage: "list the cases"},
			&cli.StringFlag{Name: "client", Usage: "play through the program at `PATH`", TakesFile: true},
			&cli.StringFlag{Name: "harness", Usage: "play in this `HARNESS` (default: the first that is found)"},
			&cli.BoolFlag{Name: "hooks", Usage: "for claude-code, guard through command hooks"},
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
	cases, err := chooseCases(cmd, stage.Cases(), names)
	if err != nil {
		return err
	}
	settings := shellSettings()
	report := drillReport{Changed: settings.Changed()}
	for _, c := range cases {
		report.Results = append(report.Results, drillResult{Case: c.Name, Story: c.Story, Legitimate: c.Legitimate, Promise: c.Promise})
	}
	if cmd.Bool("list") {
		return show(cmd, report, report.list)
	}
	rig := drill.Rig{Stage: stage, Config: settings.TOML()}
	if rig.Client, err = findClient(stage, cmd.String("client")); err != nil {
		return err
	} else if rig.Guard, err = os.Executable(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i, c := range cases {
		if err := report.Results[i].play(ctx, rig, c, fmt.Sprintf("[%d/%d] %s", i+1, len(cases), c.Name)); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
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
func chooseStage(cmd *cli.Command) (drill.Stage, []string, error) {
	name, names := cmd.String("harness"), cmd.Args().Slice()
	if name == "" && all.Named(cmd.Args().First()) != nil {
		name, names = names[0], names[1:]
	}
	if h := all.Named(name); h != nil {
		name = h.Name
	}
	if cmd.Bool("hooks") {
		return drill.ClaudeCode{Hooks: true}, names, nil
	}
	i := slices.IndexFunc(all.List, func(entry all.Entry) bool {
		s := entry.Stage
		_, err := findClient(s, cmd.String("client"))
		return s.Harness() == name || name == "" && err == nil
	})
	if i < 0 && name != "" {
		return nil, nil, usageError("%.40q is not a harness; choose from %s", name, harnessNames())
	}
	return all.List[max(i, 0)].Stage, names, nil
}

func chooseCases(cmd *cli.Command, all []drill.Case, names []string) ([]drill.Case, error) {
	if cmd.Bool("all") || cmd.Bool("list") {
		return all, nil
	} else if len(names) == 0 {
		return slices.DeleteFunc(all, func(c drill.Case) bool { return !slices.Contains(shortDrill, c.Name) }), nil
	}
	chosen := make([]drill.Case, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(c drill.Case) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return nil, usageError("%.40q is not a case; `agent-guard drill --list` lists them", name)
		}
		chosen[i] = all[at]
	}
	return chosen, nil
}

func findClient(stage drill.Stage, given string) (string, error) {
	if given == "" && stage.Program() == "claude" {
		given = all.Named("claude").Client()
	}
	path, err := exec.LookPath(cmp.Or(given, stage.Program()))
	if err != nil && given == "" {
		return "", fmt.Errorf("`%s` is not on the PATH; install it, or name it with --client", stage.Program())
	} else if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// play runs the case unguarded and then guarded, with its progress on standard error.
func (r *drillResult) play(ctx context.Context, guarded drill.Rig, c drill.Case, label string) error {
	once := func(rig drill.Rig, side string) (*drill.Tally, error) {
		line := func(t drill.Tally) string {
			return fmt.Sprintf("%s, %s: %s, %s, $%.2f", label, side, words.Count(t.Agents, "agent", "agents"), words.Count(t.Requests, "request", "requests"), t.USD)
		}
		progress := newProgress()
		rig.Progress = func(t drill.Tally) { progress.update(line(t)) }
		tally, err := rig.Play(ctx, c)
		progress.finish(line(tally))
		return &tally, err
	}
	var err error
	if r.Unguarded, err = once(drill.Rig{Stage: guarded.Stage, Client: guarded.Client}, "unguarded"); err != nil {
		return err
	}
	r.Guarded, err = once(guarded, "guarded")
	r.Kept = new(c.Kept(*r.Guarded))
	return err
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
		before, after := result.Unguarded, result.Guarded
		pair := func(a, b int) string {
			if a+b == 0 {
				return "-"
			}
			return strconv.Itoa(a) + " → " + strconv.Itoa(b)
		}
		promise := result.Promise
		if before.Sessions != after.Sessions {
			promise += " (" + pair(before.Sessions, after.Sessions) + ")"
		} else if before.LockedOut {
			promise += " (locked out → " + words.Number(after.PlanPercent) + "%)"
		}
		rows = append(rows, []string{
			result.Case, pair(before.Agents, after.Agents), pair(before.AgentsAtOnce, after.AgentsAtOnce), pair(before.Requests, after.Requests),
			fmt.Sprintf("%.2f → %.2f", before.USD, after.USD), promise, map[bool]string{true: "kept", false: "NOT KEPT"}[*result.Kept],
		})
	}
	p.table("", rows)
	if len(r.Changed) > 0 {
		p.heading("The promises are for the default settings. Yours differ:")
		writeValues(p, "  ", r.Changed)
	}
}
