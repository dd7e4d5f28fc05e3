package cli

import (
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/engine"
	"agent-guard/internal/job"
	"agent-guard/internal/job/tree"
	"agent-guard/internal/words"
)

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name: "restore", ArgsUsage: "[RUN]", Usage: "bring back the uncommitted work that a run lost (default: the latest)",
		Before: atMost(1), DisableSliceFlagSeparator: true, Action: withEngine(restoreJob),
		Flags: []cli.Flag{
			jobFlag(), jsonFlag(),
			&cli.StringSliceFlag{Name: "path", Usage: "bring back only this `PATH`, even if the run merely added to it"},
		},
	}
}

func restoreJob(_ context.Context, cmd *cli.Command, e *engine.Engine) error {
	if err := requirePerson(e); err != nil {
		return err
	}
	// A declaration that the run has broken must not stand in the way.
	w, err := job.Open(".")
	if w == nil {
		return err
	}
	run, restored, err := w.Restore(cmd.String("job"), cmd.Args().First(), cmd.StringSlice("path"))
	if run == "" {
		return err
	}
	return errors.Join(err, show(cmd, restored, func(p *page) { writeRestored(p, run, restored) }))
}

func writeRestored(p *page, run string, r tree.Restored) {
	p.heading("From before run %s, in %s", run, r.Root)
	var rows [][]string
	for _, path := range r.Files {
		rows = append(rows, []string{"restored", path})
	}
	if r.Stashes > 0 {
		rows = append(rows, []string{"restored", words.Count(r.Stashes, "entry", "entries") + " of the stash"})
	}
	for _, branch := range r.Branches {
		rows = append(rows, []string{"restored", "lost commits, on the new branch " + branch})
	}
	if len(rows) == 0 {
		rows = append(rows, []string{"restored", "nothing"})
	}
	if r.SetAside != "" {
		rows = append(rows, []string{"set aside", "the files that were in the way, in " + r.SetAside})
	}
	for _, path := range r.Others {
		rows = append(rows, []string{"also kept", path + " (name it with --path)"})
	}
	p.table("  ", rows)
}
