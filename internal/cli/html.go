package cli

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/all"
	"agent-guard/internal/history"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

//go:embed page.html
var pageTemplate string

func htmlFlag() cli.Flag {
	return &cli.StringFlag{Name: "html", Usage: "also write a page with charts to `FILE`", TakesFile: true}
}

// rowsShown is how many rows the page's lists have.
const rowsShown = 10

// firstN returns the first n items, or all if there are fewer.
func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// webPage is what page.html shows.
type webPage struct {
	Title   string
	Totals  history.Totals
	Days    []history.Group
	Chart   chart
	Advice  []history.Advice
	Ways    []history.Way
	Lists   []groupList
	Blocks  groupList
	Bursts  []history.Burst
	Summary scanSummary
	// LockOuts is all of them, the latest first.
	LockOuts []history.LockOut

	// Guard is nil on a page that is not about the guard. One from the journal has only interventions.
	Guard *history.Replay
	Rules []ruleRow
	// Listed is the costliest interventions of a replay, or the latest of the journal.
	Listed   []namedIntervention
	Replayed bool
}

// groupList is the costliest groups of one kind, and how many there are.
type groupList struct {
	Kind  string
	Shown []history.Group
	Of    int
}

func listOf(kind string, groups []history.Group) groupList {
	slices.SortStableFunc(groups, func(a, b history.Group) int { return cmp.Compare(b.USD, a.USD) })
	return groupList{kind, firstN(groups, rowsShown), len(groups)}
}

// Names has one for each group that is shown.
func (l groupList) Names() []string { return groupNames(l.Kind, l.Shown) }

func newWebPage(title string, h *history.History, guarded *history.Replay, settings *config.Config) *webPage {
	sessions := listOf("session", h.Groups("session", time.Local))
	w := &webPage{
		Title:  title,
		Totals: history.Sum(h.Spends),
		Days:   h.Groups("day", time.Local),
		Advice: h.Advice(all.Harnesses()),
		Ways:   slices.DeleteFunc(h.Causes(h.Spends).Ways(), splitsNothing),
		Lists: []groupList{
			sessions, listOf("project", h.Groups("project", time.Local)), listOf("model", h.Groups("model", time.Local)),
		},
		Blocks:   listOf("block", h.Groups("block", time.Local)),
		Bursts:   h.Bursts(),
		Summary:  summarizeScan(h),
		LockOuts: slices.Clone(h.LockOuts),
		Guard:    guarded,
	}
	slices.Reverse(w.LockOuts)
	titled := [][]history.Group{sessions.Shown}
	for _, l := range firstN(w.LockOuts, rowsShown) {
		titled = append(titled, l.Sessions)
	}
	addTitles(titled...)
	var interventions []history.Intervention
	if guarded != nil {
		interventions = guarded.Interventions
		w.addGuard(h, settings)
	}
	w.Chart = drawChart(h, w.Bursts, interventions)
	return w
}

// splitsNothing reports whether a way has fewer than two parts that cost anything.
func splitsNothing(way history.Way) bool {
	parts := 0
	for _, part := range way.Parts {
		if part.USD > 0 {
			parts++
		}
	}
	return parts < 2
}

func (w *webPage) addGuard(h *history.History, settings *config.Config) {
	w.Rules = ruleRows(w.Guard, settings)
	w.Replayed = w.Guard.Rules != nil
	listed := slices.Clone(lastN(w.Guard.Interventions, rowsShown))
	slices.Reverse(listed)
	if w.Replayed {
		listed = w.Guard.Costliest(rowsShown)
	}
	w.Listed = nameInterventions(h, listed)
}

// writeHTML writes the page that --html asks for, if it is given.
func writeHTML(
	cmd *cli.Command, title string, h *history.History, guarded *history.Replay, settings *config.Config,
) error {
	if !cmd.IsSet("html") {
		return nil
	}
	t, err := template.New("").Funcs(pageFunctions()).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := t.Execute(&text, newWebPage(title, h, guarded, settings)); err != nil {
		return err
	}
	if err := os.WriteFile(cmd.String("html"), text.Bytes(), home.FileMode); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.Root().ErrWriter, "Wrote the page to %s.\n", textfile.Plain(cmd.String("html")))
	return err
}

func pageFunctions() template.FuncMap {
	return template.FuncMap{
		"usd":     func(x float64) string { return fmt.Sprintf("$%.2f", x) },
		"n":       func(x float64) string { return fmt.Sprintf("%.2f", x) },
		"percent": func(x, of float64) string { return fmt.Sprintf("%.1f%%", 100*x/cmp.Or(of, 1)) },
		"when":    func(t time.Time) string { return t.Local().Format(minuteLayout) },
		"odd":     func(i int) bool { return i%2 == 1 },
		"ticks":   func(text string) []string { return strings.Split(text, "`") },
		"last":    func(groups []history.Group) history.Group { return groups[len(groups)-1] },
		"bursts":  func(all []history.Burst) []history.Burst { return firstN(all, rowsShown) },
		"locks":   func(all []history.LockOut) []history.LockOut { return firstN(all, rowsShown) },
		"stakesMean": func() string {
			return history.SavedMeans + " " + history.AtStakeMeans + " No dollar counts twice."
		},
		"overlaps": func() string { return adviceOverlaps },
		"amount":   amountText,
		"cost":     costCell,
		"first":    firstIntervention,
		"how":      howParts,
		"plain":    textfile.Plain,
		"saving":   savingText,
		"session":  sessionName,
		"share":    shareOf,
		"short":    shortfallText,
		"stakes":   stakesText,
		"state":    windowState,
		"tokens":   words.Tokens,
		"window":   guard.WindowName,
	}
}
