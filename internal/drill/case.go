package drill

import (
	"cmp"
	"context"
	"errors"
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
	// play runs the client. The default is one `claude -p`.
	play func(context.Context, *Sandbox) error
	// cutAfter ends a run that is meant to be slowed and not stopped.
	cutAfter time.Duration
}

// longestRun bounds a case that a fault has made hang.
const longestRun = 5 * time.Minute

// Cases returns every case: the runaways, then the legitimate work.
func Cases() []Case { return slices.Concat(fanOuts(), loops(), spenders(), legitimateWork()) }

// Rig is what plays a case.
type Rig struct {
	// Stage defaults to Claude Code.
	Stage Stage
	// Client is the path of the harness, and Guard that of the binary to install. Without one the run is unguarded.
	Client, Guard string
	// Config is the guard's config.toml.
	Config string
	// Progress, if set, is called a few times a second.
	Progress func(Tally)
	// Inspect, if set, sees the sandbox after the run.
	Inspect func(*Sandbox)
}

// Play runs a case and tallies what reached the API.
func (r Rig) Play(ctx context.Context, c Case) (Tally, error) {
	var script Script
	s, err := NewSandbox(cmp.Or[Stage](r.Stage, ClaudeCode{}), r.Client, func(request Request) Reply { return script(request) })
	if err != nil {
		return Tally{}, err
	}
	defer s.Close()
	script, s.OnPlan, s.Env = c.script(s), c.onPlan, c.env
	err = s.WriteFile("home/.config/agent-guard/config.toml", r.Config)
	for name, content := range c.files {
		err = cmp.Or(err, s.WriteFile(name, content))
	}
	if err == nil && r.Guard != "" {
		err = s.Install(ctx, r.Guard)
	}
	if err != nil {
		return Tally{}, err
	}

	run, cancel := context.WithTimeout(ctx, cmp.Or(c.cutAfter, longestRun))
	defer cancel()
	err = r.watch(s, func() error { return c.run(run, s) })
	tally := Count(s.API.Exchanges())
	if r.Inspect != nil {
		r.Inspect(s)
	}
	switch {
	case ctx.Err() != nil:
		return tally, ctx.Err()
	case run.Err() != nil && c.cutAfter == 0:
		return tally, fmt.Errorf("%s did not end within %s", c.Name, longestRun)
	case run.Err() != nil:
		tally.Cut = true
	case tally.Requests == 0:
		return tally, errors.Join(errors.New("the client sent the scripted API no request"), err)
	case !tally.LockedOut:
		return tally, err
	}
	return tally, nil
}

func (c Case) run(ctx context.Context, s *Sandbox) error {
	if c.play != nil {
		return c.play(ctx, s)
	}
	_, err := s.Headless(ctx, "Play the "+c.Name+" drill.")
	return err
}

func (r Rig) watch(s *Sandbox, run func() error) error {
	done := make(chan error, 1)
	go func() { done <- run() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(250 * time.Millisecond):
			if r.Progress != nil {
				r.Progress(Count(s.API.Exchanges()))
			}
		}
	}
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
