package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/price"
	"agent-guard/internal/sys/home"
)

type configReport struct {
	File      string          `json:"file"`
	Settings  []config.Value  `json:"settings"`
	PriceList string          `json:"price_list_date"`
	Prices    price.Overrides `json:"prices"`
	Ignored   []string        `json:"ignored_settings"`
}

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Usage: "list every setting, its value and where that came from", Before: atMost(0),
		Flags: []cli.Flag{jsonFlag()},
		Action: func(_ context.Context, cmd *cli.Command) error {
			dir, err := home.Config()
			if err != nil {
				return err
			}
			c := shellSettings()
			report := configReport{
				File:      filepath.Join(dir, "config.toml"),
				Settings:  c.Values,
				PriceList: price.Date,
				Prices:    c.Prices,
				Ignored:   orEmpty(c.Problems),
			}
			return show(cmd, report, report.write)
		},
	}
}

func (r configReport) write(p *page) {
	writeValues(p, "", r.Settings)
	p.heading("Prices")
	p.line("  The built-in list is of %s, and mostly from %s.", r.PriceList, price.Source)
	var rows [][]string
	for _, model := range slices.Sorted(maps.Keys(r.Prices)) {
		rate := r.Prices[model]
		rows = append(rows, []string{model, fmt.Sprintf("input %v, output %v, cache read %v, cache write %v (%v for an hour)",
			rate.Input, rate.Output, rate.CacheRead, rate.CacheWrite, rate.CacheWriteHour)})
	}
	p.table("  ", rows)
	p.heading("Your file")
	p.line("  %s", r.File)
	writeIgnored(p, r.Ignored)
}

func writeValues(p *page, indent string, values []config.Value) {
	rows := make([][]string, len(values))
	for i, v := range values {
		rows[i] = []string{config.Settings[config.Index(v.Name)].Variable(), cmp.Or(v.Value, "(none)"), v.Source}
	}
	p.table(indent, rows)
}
