package engine

import (
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/job/shell"
	"agent-guard/internal/price"
)

// EventLimit is the size in bytes of the largest event that is decided, over the bridge or in a hook.
const EventLimit = 64<<20 + 64<<10

// prepare completes an event for the core, unless that has been done.
func (e *Engine) prepare(caller Caller, event *guard.Event) {
	if event.Prepared {
		return
	}
	event.Prepared = true
	event.Source = guard.Source{
		Harness:   caller.Harness,
		Account:   e.hasher.Name(caller.Harness + " " + caller.Folder),
		Process:   caller.Process,
		HasAPIKey: caller.HasAPIKey,
		Lacks:     caller.Lacks,
	}
	// These names are stored and shown as they come.
	for _, name := range []*string{&event.Source.Harness, &event.Model, &event.Tool} {
		*name = strings.ToValidUTF8(*name, "\uFFFD")
	}
	effects := Prepare(event, e.Config.Prices, e.hasher, e.Now())
	if event.Kind.IsGate() && event.Model != "" {
		event.Price.Known = e.Config.Prices.Find(event.Model).Known()
	}
	if e.Run != nil {
		event.Source.Run = e.Run.ID
		event.Source.RunHasBudget = e.Run.hasBudget()
		event.Targets = targets(effects, event.Dir)
	}
}

// Prepare gives an event all that needs no state: its price, its shell command's effects and its fingerprints.
func Prepare(event *guard.Event, prices price.Overrides, hasher *fingerprint.Hasher, now time.Time) shell.Effects {
	if event.Usage != nil {
		model := prices.Find(event.Model)
		event.Price = model.Price(*event.Usage, now)
		event.Price.Guess = model.Guess
	}
	effects := shell.Effects{Writes: event.Writes}
	if event.Shell != "" {
		effects = shell.Analyze(event.Shell)
		event.Shell = effects.Command
	}
	event.Changes = len(effects.Writes)+len(effects.Removes)+len(effects.Puts) > 0
	event.Traits.Mark(guard.WritesAndRunsOn, effects.RunsOn)
	event.Digest(hasher, now)
	return effects
}
