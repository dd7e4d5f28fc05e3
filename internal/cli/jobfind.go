package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/job"
)

// foundJob is a job with the work tree that it is in.
type foundJob struct {
	w    *job.Workspace
	spec *job.Spec
}

func allFlag() cli.Flag {
	return &cli.BoolFlag{Name: "all", Usage: "take the jobs of the whole machine, even in a folder that has its own"}
}

// findJobs returns the jobs of this folder, or if it has none, or all are wanted, those of the whole machine.
// A name narrows them. The problems are the other folders whose jobs cannot be read.
func findJobs(name string, wantsAll bool) (found []foundJob, problems []string, err error) {
	here, err := openWorkspace(".")
	if err != nil && !wantsAll {
		return nil, nil, err
	}
	add := func(w *job.Workspace) {
		for _, spec := range w.Jobs(name) {
			isSame := func(f foundJob) bool { return f.w.Root == w.Root && f.spec.Name == spec.Name }
			i := slices.IndexFunc(found, isSame)
			switch {
			case i >= 0 && !found[i].spec.Declared:
				found[i] = foundJob{w, spec}
			case i < 0 || spec.Declared && spec.Dir != found[i].spec.Dir:
				found = append(found, foundJob{w, spec})
			}
		}
	}
	if err == nil {
		add(here)
	} else {
		problems = append(problems, "jobs cannot run: "+err.Error())
	}
	if len(found) > 0 && !wantsAll {
		return found, nil, nil
	}
	for _, dir := range job.Registered() {
		if w, err := openWorkspace(dir); err == nil {
			add(w)
		} else {
			problems = append(problems, "jobs cannot run: "+err.Error())
		}
	}
	slices.Sort(problems)
	return found, slices.Compact(problems), nil
}

// eachJob calls a function for the jobs that the command names, after closing their crashed runs. It returns
// errReported if the jobs of some other folder cannot be read.
func eachJob(cmd *cli.Command, do func(*job.Workspace, *job.Spec) error) error {
	name := jobName(cmd)
	found, problems, err := findJobs(name, cmd.Bool("all"))
	switch {
	case err != nil:
		return err
	case len(found)+len(problems) == 0 && name != "":
		return fmt.Errorf("no job called %.80q is declared or has run; `agent-guard job list` shows those that are", name)
	case len(found)+len(problems) == 0:
		return errors.New("no job is declared or has run; `agent-guard job init` declares one")
	}
	for _, f := range found {
		if err := f.w.SetUp(f.spec); err != nil {
			return err
		}
		if err := do(f.w, f.spec); err != nil {
			return err
		}
	}
	return reportProblems(problems)
}

func reportProblems(problems []string) error {
	for _, problem := range problems {
		warn("%s", problem)
	}
	if len(problems) > 0 {
		return errReported
	}
	return nil
}

// hasResults reports whether eachJob has visited every job that it could find.
func hasResults(err error) bool { return err == nil || errors.Is(err, errReported) }
