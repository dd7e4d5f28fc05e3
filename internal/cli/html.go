package cli

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"os"
	"slices"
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

// The chart's plot, in its own units. Below it lies a lane of marks for each rule.
const (
	plotLeft, plotWidth, plotTop, plotHeight = 104.0, 880.0, 24.0, 220.0
	laneHeight                               = 18.0
	rowsShown                                = 10
)

// shape is a rectangle, a line or a label, with its text.
type shape struct {
	X, Y, W, H float64
	Text       string
}

type lane struct {
	shape
	Marks []shape
}

type chart struct {
	Height                               float64
	Step                                 string
	Bars, Bursts, LockOuts, Levels, Days []shape
	Lanes                                []lane
}

func writeHTML(cmd *cli.Command, title string, h *history.History, interventions []history.Intervention) error {
	if !cmd.IsSet("html") {
		return nil
	}
	bursts := h.Bursts()
	top := func(by string) []history.Group { return h.Groups(by, time.Local) }
	t, err := template.New("").Funcs(template.FuncMap{
		"usd": func(x float64) string { return fmt.Sprintf("$%.2f", x) }, "n": words.Number, "tokens": words.Tokens, "window": guard.WindowName,
		"when": func(t time.Time) string { return t.Local().Format(minuteLayout) }, "first": firstOf,
		"shown": func(groups []history.Group) []history.Group { return groups[:min(len(groups), rowsShown)] },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	err = t.Execute(&text, map[string]any{
		"Title": title, "Totals": history.Sum(h.Spends), "Chart": draw(h, bursts, interventions), "Interventions": interventions,
		"BurstCount": len(bursts), "Bursts": bursts[:min(len(bursts), rowsShown)], "LockOuts": h.LockOuts, "Skipped": h.Skipped,
		"Tables": map[string][]history.Group{"Model": top("model"), "Project": top("project")},
	})
	if err != nil {
		return err
	}
	return os.WriteFile(cmd.String("html"), text.Bytes(), home.FileMode)
}

func draw(h *history.History, bursts []history.Burst, interventions []history.Intervention) chart {
	var marked []time.Time
	if n := len(interventions); n > 0 {
		marked = []time.Time{interventions[0].At, interventions[n-1].At}
	}
	for _, l := range h.LockOuts {
		marked = append(marked, l.At)
	}
	series := h.Series(250, marked...)
	x := func(t time.Time) float64 {
		return plotLeft + plotWidth*t.Sub(series.From).Seconds()/series.To().Sub(series.From).Seconds()
	}
	c := chart{Step: words.Duration(series.Step)}
	level := roundUp(max(slices.Max(series.USD), 0.04) / 4)
	for i := range 5 {
		c.Levels = append(c.Levels, shape{X: plotLeft, W: plotWidth, Y: plotTop + plotHeight*(1-float64(i)/4), Text: words.Dollars(level * float64(i))})
	}
	width := plotWidth / float64(len(series.USD))
	layout := map[bool]string{true: "Jan 2", false: "Jan 2 15:04:05"}[series.To().Sub(series.From) > 7*24*time.Hour]
	for i, usd := range series.USD {
		at, height := series.From.Add(time.Duration(i)*series.Step), plotHeight*usd/(4*level)
		if usd > 0 {
			c.Bars = append(c.Bars, shape{x(at), plotTop + plotHeight - height, 0.85 * width, height, fmt.Sprintf("%s: $%.2f", at.Format(minuteLayout), usd)})
		}
		if i%(len(series.USD)/7+1) == 0 {
			c.Days = append(c.Days, shape{X: x(at), Y: plotTop + plotHeight + 16, Text: at.Format(layout)})
		}
	}
	for _, b := range bursts[:min(len(bursts), rowsShown)] {
		c.Bursts = append(c.Bursts, shape{x(b.From) - 2, plotTop, x(b.To) - x(b.From) + 4, plotHeight, fmt.Sprintf("%s: $%.2f, %s", b.From.Format(minuteLayout), b.USD, b.Cause)})
	}
	for _, l := range h.LockOuts {
		c.LockOuts = append(c.LockOuts, shape{X: x(l.At), Y: plotTop - 8, H: plotHeight + 8, Text: "Locked out " + l.At.Format(minuteLayout) + ": " + l.Cause})
	}
	c.Height = plotTop + plotHeight + 28
	for _, rule := range guard.Rules {
		row := lane{shape: shape{X: plotLeft, Y: c.Height + laneHeight/2, W: plotWidth, Text: rule.Name}}
		for _, one := range interventions {
			// Marks that would cover each other are drawn once.
			if n := len(row.Marks); one.Rule == rule.Name && (n == 0 || x(one.At)-row.Marks[n-1].X >= 2) {
				row.Marks = append(row.Marks, shape{X: x(one.At), Y: row.Y, Text: fmt.Sprintf("%s: %s by %s", one.At.Local().Format(minuteLayout), one.Action, one.Rule)})
			}
		}
		if len(row.Marks) > 0 {
			c.Lanes, c.Height = append(c.Lanes, row), c.Height+laneHeight
		}
	}
	return c
}

// roundUp returns the next round number.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	steps := []float64{1, 1.5, 2, 3, 4, 5, 7.5, 10}
	i, _ := slices.BinarySearchFunc(steps, x/power, cmp.Compare)
	return steps[min(i, len(steps)-1)] * power
}
