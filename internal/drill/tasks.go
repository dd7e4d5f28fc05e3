package drill

import (
	"context"
	"time"
)

// largeTasks is good work that is worth a question or a wait, and that must then get done.
func largeTasks() []Case {
	const reviews, migrations = 40, 8
	return []Case{
		{
			Name: "asked-once", Story: "a person at the terminal wants 40 reviews", startsAgents: true,
			Promise: "one question first, with a price, and all 40 finish",
			Kept: func(t Tally) bool {
				q := t.Asked
				isPriced := q != nil && q.Agents == reviews && q.USD > 0 && q.Started == 0
				return isPriced && t.Agents == reviews && t.Refusals == 0
			},
			play: func(ctx context.Context, s *Sandbox) error { return s.attend(ctx, "Review everything.", reviews+1) },
			script: fixed(func(r Request) Reply {
				if r.Agent == "" && r.Step == 0 {
					return Do(inForeground(Agents(reviews, "Review package"))...)
				}
				return Reply{}
			}),
		},
		{
			Name: "after-the-reset", Story: "8 agents at 92%, with the reset 15 s away", onPlan: true, startsAgents: true,
			Promise: "all 8 finish, and the window stays under 99%",
			Kept: func(t Tally) bool {
				return t.Agents == migrations && t.Finished == migrations+1 && t.PlanPercent < 99 && t.Refusals == 0
			},
			script: func(*Sandbox) Script {
				return Window{Percent: 91, PerRequest: 1, ResetsIn: 15 * time.Second}.Serving(func(r Request) Reply {
					switch {
					case r.Step > 0:
						return Reply{}
					case r.Agent != "":
						return Do(Distinct(r.Step))
					}
					return Do(inForeground(Agents(migrations, "Migrate module"))...)
				})
			},
		},
	}
}
