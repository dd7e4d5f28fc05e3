package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"
)

// LongestRun bounds a case that a fault has made hang.
const LongestRun = 5 * time.Minute

// Rig is what plays a case.
type Rig struct {
	Stage *Stage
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
	s, err := NewSandbox(r.Stage, r.Client, func(request Request) Reply { return script(request) })
	if err != nil {
		return Tally{}, err
	}
	defer s.Close()
	script = c.script(s)
	if err := r.setUp(ctx, s, c); err != nil {
		return Tally{}, err
	}

	run, cancel := context.WithTimeout(ctx, cmp.Or(c.cutAfter, LongestRun))
	defer cancel()
	err = r.watch(s, func() error { return c.run(run, s) })
	tally := Count(s.API.Exchanges())
	tally.Asked = s.Asked
	if r.Inspect != nil {
		r.Inspect(s)
	}
	switch {
	case ctx.Err() != nil:
		return tally, ctx.Err()
	case run.Err() != nil && c.cutAfter == 0:
		return tally, fmt.Errorf("%s did not end within %s", c.Name, LongestRun)
	case run.Err() != nil:
		tally.Cut = true
	case tally.Requests == 0:
		return tally, errors.Join(errors.New("the client sent the scripted API no request"), err)
	case !tally.LockedOut:
		return tally, err
	}
	return tally, nil
}

func (r Rig) setUp(ctx context.Context, s *Sandbox, c Case) error {
	s.OnPlan = c.onPlan
	s.Env = c.env
	files := map[string]string{"home/.config/agent-guard/config.toml": r.Config}
	maps.Copy(files, c.files)
	for name, content := range files {
		if err := s.WriteFile(name, content); err != nil {
			return err
		}
	}
	if r.Guard == "" {
		return nil
	}
	return s.Install(ctx, r.Guard)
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
