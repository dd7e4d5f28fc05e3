package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/job"
	"agent-guard/internal/job/schedule"
	"agent-guard/internal/sys/platform"
)

// serviceManager is a scheduler that reads files from a folder of the user's.
type serviceManager struct {
	name, what string
	files      func(schedule.Schedule, schedule.Service) ([]schedule.File, []string, error)
	dir        func() string
	// enable is the command that starts the schedule. It takes the service's name.
	enable string
}

func scheduleCommands() []*cli.Command {
	systemd := serviceManager{
		name: "systemd", what: "a systemd user timer", files: schedule.SystemdUnits,
		dir:    func() string { return filepath.Join(harness.Folder("XDG_CONFIG_HOME", ".config"), "systemd", "user") },
		enable: "systemctl --user daemon-reload && systemctl --user enable --now %s.timer",
	}
	launchd := serviceManager{
		name: "launchd", what: "a launchd agent", files: schedule.LaunchdAgent,
		dir:    func() string { return harness.InHome("Library", "LaunchAgents") },
		enable: "launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/%s.plist",
	}
	cron := &cli.Command{
		Name: "cron", ArgsUsage: "[NAME]", Usage: "print a crontab line for a declared job",
		Flags: []cli.Flag{jobFlag()}, Before: atMost(1), Action: withService(printCronLine),
	}
	return []*cli.Command{systemd.command(), launchd.command(), cron}
}

func (m serviceManager) command() *cli.Command {
	return &cli.Command{
		Name: m.name, ArgsUsage: "[NAME]", Usage: "print " + m.what + " for a declared job", Before: atMost(1),
		Flags:  []cli.Flag{jobFlag(), &cli.BoolFlag{Name: "write", Usage: "write it where " + m.name + " looks for it"}},
		Action: withService(m.print),
	}
}

// printer prints what makes a scheduler start a service, and returns what is likely to go wrong with it.
type printer func(*cli.Command, schedule.Schedule, schedule.Service) (warnings []string, err error)

// withService is the action of a command that schedules a job. From then on the job's runs are expected, unless
// the command only showed what --write would save.
func withService(printFor printer) cli.ActionFunc {
	return func(_ context.Context, cmd *cli.Command) error {
		w, spec, err := onlyJob(cmd)
		if err != nil {
			return err
		}
		if platform.Name == platform.Windows {
			return fmt.Errorf("there is no %s on Windows; %s", cmd.Name, howToSchedule(spec.Name))
		}
		service, err := serviceOf(spec)
		if err != nil {
			return err
		}
		warnings, err := printFor(cmd, spec.Schedule, service)
		if err != nil {
			return err
		}
		if cmd.Name == "cron" && platform.Name == platform.MacOS && spec.EnvFile == "" {
			warnings = append(warnings, "cron cannot open the Keychain, where a harness may keep its sign-in; "+
				"give the job an env_file, or use `"+howToSchedule(spec.Name)+"`")
		}
		outlook := "once it is turned on, it runs"
		if cmd.Name == "cron" || cmd.Bool("write") {
			outlook = "runs are expected from now on,"
			if err := w.SetUp(spec); err != nil {
				return err
			}
		}
		for _, warning := range append(warnings, signInWarnings(spec)...) {
			warn("%s", warning)
		}
		if next := spec.Schedule.Next(w.Now(), 3); len(next) > 0 {
			warn("%s next at %s", outlook, formatTimes(next, spec.Zone))
		}
		return nil
	}
}

func serviceOf(spec *job.Spec) (schedule.Service, error) {
	if len(spec.Command) == 0 || spec.Schedule == (schedule.Schedule{}) {
		return schedule.Service{}, fmt.Errorf("job %s needs a command, and a schedule or every, under [jobs.%[1]s] in %s",
			spec.Name, config.RepositoryFile)
	}
	binary, err := stablePath()
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '_'
		}
		return r
	}, spec.Name)
	return schedule.Service{
		// Two repositories may each have a job of this name.
		Name:        fmt.Sprintf("agent-guard-%s-%.3x", ascii, sha256.Sum256([]byte(spec.Dir+"/"+spec.Name))),
		Description: "agent-guard job " + spec.Name,
		Dir:         spec.Dir, Path: os.Getenv("PATH"), Variables: folderVariables(),
		Argv: []string{binary, "run", "--job", spec.Name}, Program: spec.Command[0],
	}, err
}

// folderVariables returns the variables of this shell that say where things are. Without them a scheduled run would
// use another state and another account.
func folderVariables() (pairs []string) {
	names := []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}
	for _, h := range all.Harnesses() {
		names = append(names, h.Job.FolderVariables...)
	}
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// signInWarnings names the keys of this shell that a scheduled run will not have. No key is ever printed.
func signInWarnings(spec *job.Spec) (warnings []string) {
	for _, h := range all.Harnesses() {
		if spec.EnvFile == "" && os.Getenv(h.KeyVariable) != "" && slices.Contains(spec.Command, h.Program) {
			warnings = append(warnings, fmt.Sprintf("a scheduled run will not have this shell's %s; "+
				"if the job is to use that key, put it in a file and name the file in the job's env_file", h.KeyVariable))
		}
	}
	return warnings
}

func printCronLine(_ *cli.Command, s schedule.Schedule, v schedule.Service) ([]string, error) {
	argv := v.Argv
	if len(v.Variables) > 0 {
		argv = slices.Concat([]string{"/usr/bin/env"}, v.Variables, argv)
	}
	line, warnings, err := schedule.CronLine(s, v.Dir, v.Path, argv, v.Program)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Println(line)
	return warnings, err
}

func (m serviceManager) print(cmd *cli.Command, s schedule.Schedule, v schedule.Service) ([]string, error) {
	files, warnings, err := m.files(s, v)
	if err != nil {
		return nil, err
	}
	if !cmd.Bool("write") {
		for _, file := range files {
			warn("this is %s:", filepath.Join(m.dir(), file.Name))
			fmt.Print(file.Text)
		}
		return append(warnings, "add --write to save it, and then run: "+fmt.Sprintf(m.enable, v.Name)), nil
	}
	if err := os.MkdirAll(m.dir(), 0o755); err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(m.dir(), file.Name), []byte(file.Text), 0o644); err != nil {
			return nil, err
		}
	}
	return warnings, show(cmd, nil, func(p *page) {
		for _, file := range files {
			p.line("Wrote %s", filepath.Join(m.dir(), file.Name))
		}
		p.line("Turn it on with: "+m.enable, v.Name)
	})
}
