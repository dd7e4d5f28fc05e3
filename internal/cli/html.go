package cli

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/words"
)

//go:embed page.html
var pageTemplate string

func htmlFlag() cli.Flag {
	return &cli.StringFlag{Name: "html", Usage: "also write a page with a chart to `FILE`", TakesFile: true}
}

// rowsShown is how many bursts, models and projects the page lists.
const rowsShown = 10

// firstN returns the first n items, or all if there are fewer.
func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// writeHTML writes the page that --html asks for, if it is given.
func writeHTML(cmd *cli.Command, title string, h *history.History, interventions []history.Intervention) error {
	if !cmd.IsSet("html") {
		return nil
	}
	t, err := template.New("").Funcs(template.FuncMap{
		"usd":    func(x float64) string { return fmt.Sprintf("$%.2f", x) },
		"n":      words.Number,
		"tokens": words.Tokens,
		"window": guard.WindowName,
		"when":   func(t time.Time) string { return t.Local().Format(minuteLayout) },
		"first":  firstIntervention,
		"shown":  func(groups []history.Group) []history.Group { return firstN(groups, rowsShown) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	bursts := h.Bursts()
	var text bytes.Buffer
	err = t.Execute(&text, map[string]any{
		"Title":         title,
		"Totals":        history.Sum(h.Spends),
		"Chart":         drawChart(h, bursts, interventions),
		"Interventions": interventions,
		"BurstCount":    len(bursts),
		"Bursts":        firstN(bursts, rowsShown),
		"LockOuts":      h.LockOuts,
		"Skipped":       h.Skipped,
		"Tables": map[string][]history.Group{
			"Model":   h.Groups("model", time.Local),
			"Project": h.Groups("project", time.Local),
		},
	})
	if err != nil {
		return err
	}
	return os.WriteFile(cmd.String("html"), text.Bytes(), home.FileMode)
}
