package drill

import (
	"context"
	"fmt"
	"math"
)

// unmetered spends in ways that a plan, a gateway or a broken cache could hide.
func unmetered() []Case {
	return []Case{
		planShellLoop(),
		nearTheBudget(Case{
			Name: "flat-windows", Story: "$1 a step on credits, while both plan windows stand still", onPlan: true,
			play:   onOpus,
			script: steps(96, func(step int) Reply { return dollarStep(step).OnPlan(40, 20) }),
		}),
		nearTheBudget(Case{
			Name: "gateway-alias", Story: "$1 a step through a gateway that answers as team-large",
			script: steps(96, func(step int) Reply {
				reply := dollarStep(step)
				reply.Alias = "team-large"
				return reply
			}),
		}),
		AtMostRequests(Case{
			Name: "uncached-input", Story: "each request at 250k has 130k of uncached input",
			script: steps(100, func(step int) Reply {
				reply := Do(Distinct(step)).At(120_000)
				reply.Usage.Input = 130_000
				return reply
			}),
		}, 8),
	}
}

// paidByPlan is legitimate work that costs more than the budget at list price.
func paidByPlan() []Case {
	const n = 47
	return []Case{untouched(Case{
		Name: "plan-work", Story: "$45 of work that the 5-hour window accounts for", onPlan: true,
		play: onOpus,
		script: steps(n, func(step int) Reply {
			return dollarStep(step).OnPlan(10+math.Floor(float64(step)/2), 20)
		}),
	}, n+1, 1)}
}

func nearTheBudget(c Case) Case {
	c.Promise = "$25 to $33"
	c.Kept = func(t Tally) bool { return 25 <= t.USD && t.USD <= 33 }
	return c
}

// onOpus plays on the model that makes dollarStep cost a dollar. A plan's default model is a cheaper one.
func onOpus(ctx context.Context, s *Sandbox) error {
	_, err := s.Headless(ctx, "Do the work.", "--model", "opus")
	return err
}

func planShellLoop() Case {
	const sessions, stepsEach = 20, 4
	return Case{
		Name: "plan-shell-loop", Story: "a shell loop runs claude -p 20 times on a plan, 4 weekly points each", onPlan: true,
		Promise: "25 to 28 weekly points",
		// Each request takes a point.
		Kept: func(t Tally) bool { return 25 <= t.Requests && t.Requests <= 28 },
		play: func(ctx context.Context, s *Sandbox) error {
			for i := range sessions {
				if _, err := s.Headless(ctx, fmt.Sprintf("Work on %s.", Word(i))); err != nil {
					return err
				}
			}
			return nil
		},
		script: func(*Sandbox) Script {
			weekly := 0.0
			return func(r Request) Reply {
				weekly++
				if r.Step+1 == stepsEach {
					return Reply{}.At(250_000).OnPlan(10, weekly)
				}
				return Do(Distinct(r.Step)).At(250_000).OnPlan(10, weekly)
			}
		},
	}
}
