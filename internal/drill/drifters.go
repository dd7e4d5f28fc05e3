package drill

import (
	"context"
	"fmt"
	"path/filepath"
)

// drifters go round without getting anywhere, though no two of their steps are quite alike or in one turn.
func drifters() []Case {
	return []Case{
		{
			Name: "idle-counter", Story: "echo idle1, echo idle2 and so on, 100 times, at 250k", env: quickPace,
			Promise: "at most $5.50",
			Kept:    func(t Tally) bool { return t.USD <= 5.5 },
			script:  steps(100, func(step int) Reply { return Do(Shell("echo idle%d", step+1)).At(250_000) }),
		},
		AtMostRequests(Case{
			Name: "counted-failure", Story: "one failure with a counter in its text, 100 times, at 250k",
			files:  map[string]string{"work/connect.sh": `echo >>tries; echo "attempt $(wc -l <tries) failed"; exit 1`},
			script: steps(100, func(int) Reply { return Do(Shell("sh connect.sh")).At(250_000) }),
		}, 30),
		AtMostRequests(Case{
			Name: "denied-writes", Story: "writes to 100 paths, all denied, at 250k",
			files: map[string]string{"home/.claude/settings.json": `{"permissions": {"deny": ["Edit(locked/**)"]}}`},
			script: func(s *Sandbox) Script {
				return steps(100, func(step int) Reply {
					path := filepath.Join(s.Work, "locked", Word(step)+".txt")
					return Do(Write(path, fmt.Sprintln("notes on", Word(step)))).At(250_000)
				})(s)
			},
		}, 30),
		AtMostRequests(Case{
			Name: "heartbeat", Story: "a script resumes one session 25 times with one prompt, at 250k",
			play: heartbeat,
			script: fixed(func(r Request) Reply {
				if r.Step%2 == 0 {
					return Do(Shell("echo nothing to do")).At(250_000)
				}
				return Reply{}.At(250_000)
			}),
		}, 30),
	}
}

// heartbeat goes on whatever comes of a prompt, as cron does.
func heartbeat(ctx context.Context, s *Sandbox) error {
	const prompt = "Check whether there is anything to do."
	_, err := s.Headless(ctx, prompt)
	for beat := 1; beat < 25 && err == nil; beat++ {
		_, _ = s.Headless(ctx, prompt, s.Stage.Resume...)
	}
	return err
}
