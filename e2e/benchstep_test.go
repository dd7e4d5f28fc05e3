package e2e

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"agent-guard/internal/drill"
)

// relay times the tool steps of several real clients, one step of each in turn. The machine's speed drifts by more
// than a guard adds, so clients that ran one after another could not be compared.
type relay struct {
	steps int
	// rest is for what the last client still does after its request.
	rest time.Duration
	// baton is full while a client works.
	baton chan struct{}
	took  map[string]*[]time.Duration
}

func newRelay(steps int, rest time.Duration) *relay {
	return &relay{steps: steps, rest: rest, baton: make(chan struct{}, 1), took: map[string]*[]time.Duration{}}
}

// script times a client from the API's reply to its next request.
func (r *relay) script(side string) drill.Script {
	const warmUp = 10
	if r.took[side] == nil {
		r.took[side] = new([]time.Duration)
	}
	took := r.took[side]
	var began time.Time
	return func(request drill.Request) drill.Reply {
		if request.Step > warmUp {
			*took = append(*took, time.Since(began))
		}
		if request.Step > 0 {
			<-r.baton
		}
		if request.Step == r.steps {
			return drill.Reply{}
		}
		r.baton <- struct{}{}
		time.Sleep(r.rest)
		began = time.Now()
		return drill.Do(drill.Distinct(request.Step))
	}
}

func (r *relay) run(b *testing.B, boxes ...*box) {
	var clients errgroup.Group
	for _, box := range boxes {
		clients.Go(func() error {
			_, err := box.Headless(box.context(), "go")
			return err
		})
	}
	must(b, clients.Wait())
	for _, box := range boxes {
		equal(b, "steps", box.steps(false), r.steps+1)
	}
}

func (r *relay) unguarded() time.Duration { return median(*r.took["unguarded"]) }

func (r *relay) adds(side string) time.Duration { return median(*r.took[side]) - r.unguarded() }

// emptyMod is the floor of any mod that sees calls and requests.
const emptyMod = `export const register = on => {
	on('tool.call', ($, e, next) => next(e))
	on('turn.step', async function* ($, e, next) { return yield* next(e) })
}`

// catMod is the floor of any mod that asks a program before each call and each request. It takes one of catTrips.
const catMod = `const text = 'x'.repeat(400) + '\n'
let child
async function trip($) { %s }
export const register = on => {
	on('tool.call', async ($, e, next) => { await trip($); return next(e) })
	on('turn.step', async function* ($, e, next) { await trip($); return yield* next(e) })
	on('turn.complete', async ($, e, next) => { await trip($); await $.process.run(['touch', 'asked-cat']); return next(e) })
}`

// catTrips is each client's cheapest way to send a line to cat and read it back.
var catTrips = map[string]string{
	"claude": `const { token } = (child ??= await $.process.open({ argv: ['cat'] }))
		await Promise.all([$.process.send({ token, text }), $.process.read({ token })])`,
	"oldest-claude": `await $.process.run(['cat'], { stdin: text })`,
}

// BenchmarkClientStep times a tool step in the real client: unguarded, guarded, under an empty mod, under one that
// makes the guard's two round trips to cat, and with an empty Node hook.
func BenchmarkClientStep(b *testing.B) {
	const steps, rounds = 80, 5
	const modFile = "home/.claude/skills/agent-guard/hooks/register.ts"
	for _, client := range []string{"claude", "oldest-claude"} {
		b.Run(client, func(b *testing.B) {
			r := newRelay(steps, 5*time.Millisecond)
			newSide := func(side string) *box { return newBoxFor(b, client, r.script(side)) }
			for range rounds {
				unguarded := newSide("unguarded")
				unguarded.guard("uninstall")
				empty := newSide("empty-mod")
				must(b, empty.WriteFile(modFile, emptyMod))
				cat := newSide("cat-mod")
				must(b, cat.WriteFile(modFile, fmt.Sprintf(catMod, catTrips[client])))
				node := newSide("node-hook")
				node.guard("uninstall")
				node.hook("PreToolUse", `{"type": "command", "command": "node -e ''"}`)
				r.run(b, unguarded, newSide("guarded"), empty, cat, node)
				// The client skips a hook that throws, which would look fast.
				cat.sh("test -e asked-cat")
			}
			reportMS(b, "unguarded", r.unguarded())
			for _, side := range []string{"guarded", "empty-mod", "cat-mod", "node-hook"} {
				reportMS(b, side+"-adds", r.adds(side))
			}
			b.ReportMetric(float64(r.adds("guarded"))/float64(r.adds("empty-mod")), "guarded/empty-mod")
			b.ReportMetric(float64(r.adds("cat-mod"))/float64(r.adds("empty-mod")), "cat-mod/empty-mod")
			b.ReportMetric(float64(r.adds("guarded"))/float64(r.adds("cat-mod")), "guarded/cat-mod")
		})
	}
}

// BenchmarkPluginStep times a tool step with and without the guard, in the other real clients that take a plugin.
func BenchmarkPluginStep(b *testing.B) {
	const steps, rounds = 35, 4
	for _, s := range setups() {
		if s.usesHooks() || s.name == claudeMod.name {
			continue
		}
		b.Run(s.name, func(b *testing.B) {
			r := newRelay(steps, 100*time.Millisecond)
			for range rounds {
				unguarded := s.serialBox(b, r.script("unguarded"))
				unguarded.guard("uninstall")
				r.run(b, unguarded, s.serialBox(b, r.script("guarded")))
			}
			reportMS(b, "unguarded", r.unguarded())
			reportMS(b, "guarded-adds", r.adds("guarded"))
		})
	}
}
