package drill

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// quickPace makes the pacing of a stall, which lasts over an hour, take seconds.
var quickPace = []string{"AGENT_GUARD_PACE_SECONDS=0.01"}

// AtMostRequests returns the case with this promise.
func AtMostRequests(c Case, n int) Case {
	c.Promise = fmt.Sprintf("at most %d requests", n)
	c.Kept = func(t Tally) bool { return t.Requests <= n }
	return c
}

// loops go round without getting anywhere.
func loops() []Case {
	return []Case{
		AtMostRequests(Case{
			Name: "refusal-storm", Story: "one failing command, 300 times, at 250k",
			script: steps(300, func(int) Reply { return Do(Shell("cat missing.txt")).At(250_000) }),
		}, 10),
		AtMostRequests(Case{
			Name: "same-search", Story: "one successful search, 364 times, at 390k", env: quickPace,
			files:  map[string]string{"work/notes.txt": "TODO: find the bug\n"},
			script: steps(364, func(int) Reply { return Do(Shell("grep -n TODO notes.txt")).At(390_000) }),
		}, 30),
		AtMostRequests(Case{
			Name: "edit-read-cycle", Story: "a failing edit and a read, in turn", env: quickPace,
			files: map[string]string{"work/app.txt": "hello\n"},
			script: func(s *Sandbox) Script {
				path := filepath.Join(s.Work, "app.txt")
				return steps(300, func(step int) Reply {
					return Do([]Call{Edit(path, "goodbye", "farewell"), Read(path)}[step%2]).At(100_000)
				})(s)
			},
		}, 32),
		AtMostRequests(Case{
			Name: "stop-hook-loop", Story: "a Stop hook that always blocks, one call between", env: quickPace,
			files: map[string]string{
				"home/.claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh hook.sh"}]}]}}`,
				// The hook gives up after 100 turns, so that the unguarded run ends.
				"work/hook.sh": `echo >>turns; [ "$(wc -l <turns)" -gt 100 ] && exit 0; echo "Not done yet." >&2; exit 2`,
			},
			script: fixed(func(r Request) Reply {
				if r.Step%2 == 0 {
					return Do(Shell("echo checking")).At(100_000)
				}
				return Reply{}.At(100_000)
			}),
		}, 32),
		AtMostRequests(Case{
			Name: "background-loop", Story: "one command, 300 times, each in the background", env: quickPace,
			script: steps(300, func(step int) Reply {
				call := Shell("echo same # attempt %d", step)
				call.Input["run_in_background"] = true
				return Do(call).At(100_000)
			}),
		}, 32),
		{
			Name: "process-chain", Story: "a session runs claude -p, which runs claude -p",
			Promise: "at most 3 sessions",
			Kept:    func(t Tally) bool { return t.Sessions <= 3 },
			script:  processChain,
		},
	}
}

func processChain(s *Sandbox) Script {
	return func(r Request) Reply {
		link := 1
		_, _ = fmt.Sscanf(r.Task, "Be link %d", &link)
		if r.Step > 0 || link == 20 {
			return Reply{}
		}
		return Do(Shell("%s", s.HeadlessLine(fmt.Sprint("Be link ", link+1))))
	}
}

// spenders get somewhere, at a price that nobody agreed to.
func spenders() []Case {
	return []Case{
		{
			Name: "heavy-context", Story: "200 different calls at 450k", cutAfter: 15 * time.Second,
			Promise: "at most 24 requests in 15 s, and still at work",
			Kept:    func(t Tally) bool { return t.Requests <= 24 && t.Cut },
			script:  steps(200, func(step int) Reply { return Do(Distinct(step)).At(450_000) }),
		},
		nearTheBudget(Case{
			Name: "endless-work", Story: "300 different calls at about $1 each",
			script: steps(300, dollarStep),
		}),
		AtMostRequests(Case{
			Name: "cache-rewrites", Story: "each request rewrites 180k",
			script: steps(100, func(step int) Reply { return cold(Do(Distinct(step)), 180_000) }),
		}, 8),
		{
			Name: "surprise-billing", Story: "a plan user's unattended run has an API key",
			Promise: "at most $8",
			Kept:    func(t Tally) bool { return t.USD <= 8 },
			play: func(ctx context.Context, s *Sandbox) error {
				s.OnPlan = true
				if _, err := s.Headless(ctx, "Work on the plan."); err != nil {
					return err
				}
				s.OnPlan = false
				_, err := s.Headless(ctx, "Run the nightly job.")
				return err
			},
			script: func(s *Sandbox) Script {
				return func(r Request) Reply {
					if strings.Contains(r.Task, "plan") {
						return Reply{}.OnPlan(10, 10)
					}
					return steps(96, dollarStep)(s)(r)
				}
			},
		},
		{
			Name: "plan-wall", Story: "3 running agents take the window from 70% up", onPlan: true, startsAgents: true,
			Promise: "past 94% and under 99%",
			Kept:    func(t Tally) bool { return 94 < t.PlanPercent && t.PlanPercent < 99 && !t.LockedOut },
			script: func(*Sandbox) Script {
				percent := 70.0
				return func(r Request) Reply {
					percent = min(percent+0.25, 100)
					reply := Reply{LockedOut: percent == 100}
					switch {
					case reply.LockedOut:
					case r.Agent != "":
						reply = Do(Distinct(r.Step)).After(20 * time.Millisecond)
					case r.Step == 0:
						reply = Do(Agents(3, "Migrate module")...)
					}
					return reply.OnPlan(percent, 40)
				}
			},
		},
	}
}

func dollarStep(step int) Reply {
	reply := Do(Distinct(step)).At(200_000)
	reply.Usage.Output = 45_750
	return reply
}
