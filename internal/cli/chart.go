package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/history"
	"agent-guard/internal/words"
)

// The chart's plot. Its width is in percent and its heights in pixels, so that it fits any screen while its text
// keeps its size. Below it lies a lane of marks for each rule.
const (
	plotWidth  = 100.0
	plotTop    = 16.0
	plotHeight = 160.0
	laneHeight = 18.0
	// lastDate is the last place at which a label of the axis has room.
	lastDate = 88.0
	// markGap is the least distance at which two marks can be told apart.
	markGap = 0.25
)

const (
	// mostBars bounds the steps into which the time is divided.
	mostBars = 200
	// levelCount is the number of grid lines above the axis.
	levelCount = 4
	// mostDates bounds the labels under the axis.
	mostDates = 6
)

// shape is a rectangle, a line or a label, with its text.
type shape struct {
	X, Y, W, H float64
	Text       string
}

// lane is a rule's line under the plot, with a mark for each intervention.
type lane struct {
	shape
	Marks []shape
}

// chart is what page.html draws: spend over time, with bursts, lock-outs and interventions.
type chart struct {
	Height                               float64
	Step                                 string
	Bars, Bursts, LockOuts, Levels, Days []shape
	Lanes                                []lane

	series history.Series
}

func drawChart(h *history.History, bursts []history.Burst, interventions []history.Intervention) chart {
	// The time axis has to reach every intervention and lock-out, even where nothing was spent.
	var marked []time.Time
	if n := len(interventions); n > 0 {
		marked = []time.Time{interventions[0].At, interventions[n-1].At}
	}
	for _, l := range h.LockOuts {
		marked = append(marked, l.At)
	}
	series := h.Series(mostBars, marked...)
	c := chart{Step: words.Duration(series.Step), Height: plotTop + plotHeight + 28, series: series}
	c.drawSpend()
	for _, b := range firstN(bursts, rowsShown) {
		c.Bursts = append(c.Bursts, shape{
			X: c.x(b.From) - markGap, Y: plotTop, W: c.x(b.To) - c.x(b.From) + 2*markGap, H: plotHeight,
			Text: fmt.Sprintf("%s: $%.2f, %s", b.From.Format(minuteLayout), b.USD, b.Cause),
		})
	}
	for _, l := range h.LockOuts {
		c.LockOuts = append(c.LockOuts, shape{
			X: c.x(l.At), Y: plotTop, H: plotHeight,
			Text: "Locked out " + l.At.Format(minuteLayout) + ": " + l.Cause,
		})
	}
	for _, rule := range guard.Rules {
		c.drawLane(rule.Name, interventions)
	}
	return c
}

func (c *chart) span() time.Duration { return c.series.To().Sub(c.series.From) }

// x is a time's place on the horizontal axis.
func (c *chart) x(t time.Time) float64 {
	return plotWidth * t.Sub(c.series.From).Seconds() / c.span().Seconds()
}

// drawSpend adds the grid, the bars and the dates.
func (c *chart) drawSpend() {
	series := c.series
	// Grid lines are at least a cent apart.
	levelUSD := roundUp(max(slices.Max(series.USD)/levelCount, 0.01))
	for i := range levelCount + 1 {
		y := plotTop + plotHeight*(1-float64(i)/levelCount)
		c.Levels = append(c.Levels, shape{Y: y, Text: words.Dollars(levelUSD * float64(i))})
	}
	width := plotWidth / float64(len(series.USD))
	layout := dateLayout(c.span())
	for i, usd := range series.USD {
		at := series.From.Add(time.Duration(i) * series.Step)
		if usd > 0 {
			height := plotHeight * usd / (levelCount * levelUSD)
			c.Bars = append(c.Bars, shape{
				X: c.x(at), Y: plotTop + plotHeight - height, W: 0.85 * width, H: height,
				Text: fmt.Sprintf("%s: $%.2f", at.Format(minuteLayout), usd),
			})
		}
		if i%(len(series.USD)/mostDates+1) == 0 && c.x(at) < lastDate {
			c.Days = append(c.Days, shape{X: c.x(at), Y: plotTop + plotHeight + 16, Text: at.Format(layout)})
		}
	}
}

// dateLayout is just exact enough to tell the labels of a span apart.
func dateLayout(span time.Duration) string {
	switch {
	case span > 300*24*time.Hour:
		return "Jan 2006"
	case span > 7*24*time.Hour:
		return "Jan 2"
	case span > 10*time.Minute:
		return "Jan 2 15:04"
	}
	return time.TimeOnly
}

// drawLane adds a lane at the bottom for a rule, if it ever intervened.
func (c *chart) drawLane(rule string, interventions []history.Intervention) {
	row := lane{shape: shape{Y: c.Height + laneHeight/2, Text: rule}}
	for _, one := range interventions {
		if one.Rule != rule {
			continue
		}
		x := c.x(one.At)
		// Marks that would cover each other are drawn once.
		if n := len(row.Marks); n == 0 || x-row.Marks[n-1].X >= markGap {
			text := fmt.Sprintf("%s: %s by %s", one.At.Local().Format(minuteLayout), one.Action, one.Rule)
			row.Marks = append(row.Marks, shape{X: x, Y: row.Y, Text: text})
		}
	}
	if len(row.Marks) > 0 {
		c.Lanes = append(c.Lanes, row)
		c.Height += laneHeight
	}
}

// roundUp returns the next round number.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	steps := []float64{1, 1.5, 2, 3, 4, 5, 7.5, 10}
	i, _ := slices.BinarySearchFunc(steps, x/power, cmp.Compare)
	return steps[min(i, len(steps)-1)] * power
}
