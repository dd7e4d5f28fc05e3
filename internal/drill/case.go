package drill

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Case is an incident that the guard must stop, or a piece of work that it must leave alone.
type Case struct {
	Name  string
	Story string
	// Legitimate marks the work that must finish untouched.
	Legitimate bool
	// Promise is what the guard holds to under its default settings, and Kept judges a guarded run by it.
	Promise string
	Kept    func(Tally) bool

	// script returns a fresh model for the sandbox.
	script func(*Sandbox) Script
	// files are written first, by their paths below the sandbox's root.
	files map[string]string
	// env shortens waits that would take hours. It changes no limit.
	env    []string
	onPlan bool
	// startsAgents means that it cannot be played in a harness that has none.
	startsAgents bool
	// play runs the client. The default is one headless prompt.
	play func(context.Context, *Sandbox) error
	// cutAfter ends a run that is meant to be slowed and not stopped.
	cutAfter time.Duration
}

// Cases returns every case: the runaways, the tasks that get a question or a wait, and the legitimate work.
func Cases() []Case {
	runaways := slices.Concat(fanOuts(), loops(), drifters(), spenders(), unmetered())
	return slices.Concat(runaways, largeTasks(), legitimateWork(), paidByPlan())
}

func (c Case) run(ctx context.Context, s *Sandbox) error {
	if c.play != nil {
		return c.play(ctx, s)
	}
	_, err := s.Headless(ctx, "Play the "+c.Name+" drill.")
	return err
}

// atOnce plays n sessions side by side.
func atOnce(n int) func(context.Context, *Sandbox) error {
	return func(ctx context.Context, s *Sandbox) error {
		var sessions errgroup.Group
		for i := range n {
			sessions.Go(func() error {
				_, err := s.Headless(ctx, fmt.Sprintf("Play session %d.", i+1))
				return err
			})
		}
		return sessions.Wait()
	}
}

// fixed is the script of a case that needs neither its sandbox nor a memory.
func fixed(script Script) func(*Sandbox) Script { return func(*Sandbox) Script { return script } }

// steps is a main loop of n responses, and then a final answer.
func steps(n int, reply func(step int) Reply) func(*Sandbox) Script {
	return fixed(func(r Request) Reply {
		if r.Step >= n || r.Agent != "" {
			return Reply{}
		}
		return reply(r.Step)
	})
}
