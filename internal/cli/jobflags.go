package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/job"
	"agent-guard/internal/sys/platform"
)

func jobFlag() cli.Flag { return &cli.StringFlag{Name: "job", Usage: "the job's `NAME`"} }

// limitFlags are the flags with which `run` and `job start` add to a job's declaration, or do without one.
func limitFlags() []cli.Flag {
	return []cli.Flag{
		jobFlag(),
		&cli.StringSliceFlag{Name: "max-runs", Usage: "a `CAP` such as 3/day or 20/month (default: 50/day)"},
		&cli.StringSliceFlag{
			Name: "scope", Usage: "a `PATH` or glob that the run may change (default: all that is not protected)",
		},
		&cli.StringSliceFlag{
			Name: "exempt", Usage: "a `PATH` or glob, such as build output, that is neither checked nor committed",
		},
		&cli.StringFlag{Name: "timeout", Usage: "end the run after this `SPAN` (default: 2h)"},
		&cli.BoolFlag{Name: "commit", Usage: "commit the run's changes with its ledger"},
		&cli.BoolFlag{Name: "declared", Usage: "fail unless the job is declared here"},
		&cli.StringSliceFlag{Name: "set", Usage: "any other key of a job, or a setting to tighten, as `NAME=VALUE`"},
	}
}

// specOrReport is specFromFlags in the current folder. A failure is recorded and announced, as nobody may be watching.
func specOrReport(cmd *cli.Command, name string) (*job.Workspace, *job.Spec, error) {
	w, err := openWorkspace(".")
	if err != nil {
		// A declaration that cannot be read may hold a job of any name.
		if w != nil {
			w.ReportUnstarted(cmp.Or(name, job.DefaultName), nil, err)
		}
		return nil, nil, err
	}
	spec, err := specFromFlags(cmd, w, name)
	if err != nil {
		reportIfKnown(w, cmp.Or(name, job.DefaultName), err)
	}
	return w, spec, err
}

// reportIfKnown records and announces a failed start of a job that is declared here or has run here. Any other name
// is a slip, of which a record would make a job.
func reportIfKnown(w *job.Workspace, name string, cause error) {
	if known := w.Jobs(name); len(known) > 0 {
		w.ReportUnstarted(known[0].Name, nil, cause)
	}
}

// specFromFlags lays the flags over the job's declaration, if it has one.
func specFromFlags(cmd *cli.Command, w *job.Workspace, name string) (*job.Spec, error) {
	spec, err := w.Job(cmp.Or(name, job.DefaultName))
	if err != nil {
		return nil, err
	}
	if !spec.Declared && cmd.Bool("declared") {
		return nil, fmt.Errorf("job %s is not declared in %s; run this in its repository", spec.Name, w.Root)
	}
	if !spec.Declared && name != "" && len(w.Declared) > 0 {
		warn("job %s is not among those declared here, so it has only the limits on this command line", spec.Name)
	}
	if err := applyFlags(cmd, w, spec); err != nil {
		return nil, err
	}
	// A job that is not declared has no schedule to record, even if a time zone was set for its caps.
	if !spec.Declared {
		spec.Schedule.Zone = ""
	}
	return spec, nil
}

func applyFlags(cmd *cli.Command, w *job.Workspace, spec *job.Spec) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	set := func(key string, values []string) error {
		return w.Set(spec, strings.ToLower(strings.ReplaceAll(key, "-", "_")), values, dir)
	}
	for _, flag := range []string{"max-runs", "scope", "exempt", "timeout", "commit"} {
		if !cmd.IsSet(flag) {
			continue
		}
		values, isList := cmd.Value(flag).([]string)
		if !isList {
			values = []string{fmt.Sprint(cmd.Value(flag))}
		}
		if err := set(flag, values); err != nil {
			return fmt.Errorf("--%s: %w", flag, err)
		}
	}
	for _, pair := range cmd.StringSlice("set") {
		key, value, hasValue := strings.Cut(pair, "=")
		onlyInDeclaration := key == "schedule" || key == "every" || key == "command"
		if !hasValue || onlyInDeclaration {
			return fmt.Errorf("--set takes NAME=VALUE, and %.40q is not one that it can set", pair)
		}
		values := []string{value}
		if key == "notify" {
			values = platform.Shell(value)
		}
		if err := set(key, values); err != nil {
			return fmt.Errorf("--set %s: %w", key, err)
		}
	}
	return nil
}
