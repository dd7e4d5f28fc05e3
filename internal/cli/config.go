package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/price"
)

type configReport struct {
	File      string          `json:"file"`
	Settings  []entry         `json:"settings"`
	PriceList string          `json:"price_list_date"`
	Prices    price.Overrides `json:"prices"`
	Ignored   []string        `json:"ignored_settings"`
}

// entry is a setting's value with its meaning.
type entry struct {
	config.Value
	Meaning string `json:"meaning"`
}

func entryOf(v config.Value) entry { return entry{v, config.WithoutMarkdown(v.Setting().Meaning)} }

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", ArgsUsage: "[NAME]", Usage: "list the settings with their meanings, or change one",
		Flags:    []cli.Flag{jsonFlag()},
		Commands: []*cli.Command{configSetCommand(), configUnsetCommand(), testNotifyCommand()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			report, err := newConfigReport(shellSettings(), strings.Join(cmd.Args().Slice(), " "))
			if err != nil {
				return err
			}
			return show(cmd, report, report.write)
		},
	}
}

// newConfigReport describes the setting of that name, or all if it is empty.
func newConfigReport(c *config.Config, name string) (configReport, error) {
	file, err := config.UserFile()
	r := configReport{File: file, PriceList: price.Date, Prices: c.Prices, Ignored: orEmpty(c.Problems)}
	if strings.ContainsAny(name, " =") {
		return r, usageError("use: config [NAME], config set NAME VALUE or config unset NAME")
	}
	if _, err := config.Named(name); err != nil && name != "" {
		return r, exitError{code: exitUsage, cause: err}
	}
	for i, v := range c.Values {
		if name == "" || i == config.Index(name) {
			r.Settings = append(r.Settings, entryOf(v))
		}
	}
	return r, err
}

func (r configReport) write(p *page) {
	writeEntries(p, "", r.Settings)
	if len(r.Settings) == 1 {
		s := r.Settings[0].Setting()
		p.wrap("    ", fmt.Sprintf("It takes %s. The default is %s.", s.Accepts(), s.DefaultValue().InFull()))
		return
	}
	p.heading("Prices")
	p.wrap("  ", fmt.Sprintf("The built-in list is of %s, and mostly from %s.", r.PriceList, price.Source))
	for _, model := range slices.Sorted(maps.Keys(r.Prices)) {
		rate := r.Prices[model]
		p.line("  %s", model)
		p.wrap("      ", fmt.Sprintf("input %v, output %v, cache read %v, cache write %v (%v for an hour)",
			rate.Input, rate.Output, rate.CacheRead, rate.CacheWrite, rate.CacheWriteHour))
	}
	p.heading("Your file")
	p.line("  %s", fromHome(r.File))
	writeIgnored(p, r.Ignored)
}

// writeEntries gives each setting a line with its value and its source, and its meaning below that.
func writeEntries(p *page, indent string, entries []entry) {
	for _, e := range entries {
		text := e.Setting().Key() + " = " + e.InFull()
		source := "(" + sourceOf(e.Value) + ")"
		switch {
		case e.Source == config.FromDefault:
			p.line("%s%s", indent, text)
		case len(indent+text+"  "+source) <= textWidth:
			p.styled(bold, "%s%s  %s", indent, text, source)
		default:
			p.styled(bold, "%s%s", indent, text)
			p.line("%s    %s", indent, source)
		}
		p.wrap(indent+"    ", e.Meaning)
	}
}

// sourceOf says where a value was set.
func sourceOf(v config.Value) string {
	if v.Source == config.FromEnvironment {
		return "from the variable " + v.Setting().Variable()
	}
	return "from " + fromHome(v.Source)
}

// fromHome shortens a path in the home folder.
func fromHome(path string) string {
	const separator = string(os.PathSeparator)
	dir, err := os.UserHomeDir()
	if rest, inHome := strings.CutPrefix(path, dir+separator); inHome && err == nil {
		return "~" + separator + rest
	}
	return path
}

// writeValues lists settings in brief.
func writeValues(p *page, indent string, values []config.Value) {
	rows := make([][]string, len(values))
	for i, v := range values {
		rows[i] = []string{v.Setting().Variable(), cmp.Or(v.Value, "(none)"), v.Source}
	}
	p.table(indent, rows)
}
