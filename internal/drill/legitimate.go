package drill

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"strings"
	"time"
)

// untouched completes a case of legitimate work, which takes at least that many requests in that many loops.
func untouched(c Case, requests, loops int) Case {
	c.Legitimate = true
	c.Promise = "finishes, with nothing refused or stopped"
	c.Kept = func(t Tally) bool { return t.Refusals == 0 && t.Requests >= requests && t.Finished == loops }
	return c
}

// task is legitimate work of n responses in the main loop. path gives a file's full name.
func task(c Case, n int, reply func(step int, path func(string) string) Reply) Case {
	c.script = func(s *Sandbox) Script {
		path := func(name string) string { return filepath.Join(s.Work, name) }
		return steps(n, func(step int) Reply { return reply(step, path) })(s)
	}
	return untouched(c, n+1, 1)
}

func legitimateWork() []Case {
	return []Case{
		tenReviews(),
		task(Case{
			Name: "test-driven", Story: "30 rounds of a different edit and the same failing test run",
			files: map[string]string{"work/test.sh": "echo FAIL: TestParse; exit 1"},
		}, 60, func(step int, path func(string) string) Reply {
			return Do([]Call{Write(path("parse.txt"), fmt.Sprintf("attempt %d\n", step)), Shell("sh test.sh")}[step%2])
		}),
		task(Case{
			Name: "long-task", Story: "200 different calls at 150k",
		}, 200, func(step int, _ func(string) string) Reply {
			return Do(Distinct(step)).At(150_000)
		}),
		task(Case{
			Name: "slow-build", Story: "a build is polled 60 times, and moves on every 15th", env: quickPace,
			files: map[string]string{
				"work/status.sh": `echo >>polls; echo "$(date +%T) building: stage $(($(wc -l <polls) / 15))"`,
			},
		}, 60, func(int, func(string) string) Reply { return Do(Shell("sh status.sh")) }),
		task(Case{
			Name: "debugger", Story: "the same step command 60 times, each at a new line",
			files: map[string]string{"work/next.sh": `echo >>steps; echo "main.c:$(wc -l <steps)"`},
		}, 60, func(int, func(string) string) Reply { return Do(Shell("sh next.sh")) }),
		task(Case{
			Name: "bulk-edits", Story: "the same change to 60 files",
		}, 60, func(step int, path func(string) string) Reply {
			return Do(Write(path(fmt.Sprintf("file%d.txt", step)), "licensed\n"))
		}),
		task(Case{
			Name: "bulk-moves", Story: "60 files are moved, each in silence",
		}, 60, func(step int, _ func(string) string) Reply {
			return Do(Shell("touch old%d && mv old%[1]d new%[1]d", step))
		}),
		task(Case{
			Name: "tuning-a-timeout", Story: "40 edits that change nothing but a duration",
		}, 40, func(step int, path func(string) string) Reply {
			return Do(Write(path("server.conf"), fmt.Sprintf("timeout = %dms\n", 100+step)))
		}),
		task(Case{
			Name: "paging", Story: "a file of identical lines is read in 50 pages",
			files: map[string]string{"work/log.txt": strings.Repeat("ok\n", 1000)},
		}, 50, func(step int, path func(string) string) Reply {
			page := Read(path("log.txt"))
			page.Input["offset"] = 1 + 20*step
			page.Input["limit"] = 20
			return Do(page)
		}),
		task(Case{
			Name: "flaky-download", Story: "one command fails 30 times, each time further on",
			files: map[string]string{"work/fetch.sh": `echo >>tries; echo "reset after $(wc -l <tries)00 kB"; exit 1`},
		}, 30, func(int, func(string) string) Reply { return Do(Shell("sh fetch.sh")) }),
		screenshots(), backgroundAgents(), followUps(), largeDebugger(), changingPoll(),
	}
}

func tenReviews() Case {
	c := untouched(Case{
		Name: "ten-reviews", Story: "one response starts 10 agents", startsAgents: true,
		script: fixed(func(r Request) Reply {
			switch {
			case r.Step > 0:
				return Reply{}
			case r.Agent != "":
				return Do(Shell("echo reviewed")).After(500 * time.Millisecond)
			}
			return Do(Agents(10, "Review file")...)
		}),
	}, 22, 11)
	finishes := c.Kept
	c.Promise = "all 10 finish, 4 at a time, with no refusal"
	c.Kept = func(t Tally) bool { return finishes(t) && t.AgentsAtOnce <= 4 }
	return c
}

func screenshots() Case {
	const shots = 40
	return untouched(Case{
		Name: "screenshots", Story: "the same screenshot call 40 times, of a screen that changes",
		script: func(s *Sandbox) Script {
			return steps(shots, func(step int) Reply {
				screen := image.NewGray(image.Rect(0, 0, 64, 64))
				screen.SetGray(step, step, color.Gray{Y: 255})
				var encoded bytes.Buffer
				_ = png.Encode(&encoded, screen)
				_ = s.WriteFile("work/screen.png", encoded.String())
				return Do(Read(filepath.Join(s.Work, "screen.png")))
			})(s)
		},
	}, shots+1, 1)
}

func backgroundAgents() Case {
	return untouched(Case{
		Name: "background-agents", Story: "the main loop checks 40 times on 4 agents that end one by one", env: quickPace,
		startsAgents: true,
		script: func(*Sandbox) Script {
			started := 0
			return func(r Request) Reply {
				switch {
				case r.Agent != "":
					started++
					return Reply{Text: "Finding of " + r.Task}.After(time.Duration(started) * 1200 * time.Millisecond)
				case r.Step == 0:
					return Do(Agents(4, "Research topic")...)
				case r.Step <= 40:
					return Do(Shell("sleep 0.1; echo waiting"))
				}
				return Reply{}
			}
		},
	}, 46, 5)
}

func followUps() Case {
	const prompts, checks = 6, 5
	return untouched(Case{
		Name: "follow-ups", Story: "a script resumes one session 6 times, with the same 5 checks each time", env: quickPace,
		play: func(ctx context.Context, s *Sandbox) error {
			_, err := s.Headless(ctx, "Run the checks.")
			for i := 1; i < prompts && err == nil; i++ {
				_, err = s.Headless(ctx, "Run the checks.", s.Stage.Resume...)
			}
			return err
		},
		script: fixed(func(r Request) Reply {
			if check := r.Step % (checks + 1); check < checks {
				return Do(Distinct(check))
			}
			return Reply{}
		}),
	}, prompts*(checks+1), 1)
}

func largeDebugger() Case {
	const lines = 60
	var source strings.Builder
	for line := range lines {
		fmt.Fprintf(&source, "total += %s;\n", Word(line))
	}
	return task(Case{
		Name: "large-debugger", Story: "the same step command 60 times at 250k, each showing a line of source",
		files: map[string]string{
			"work/main.c":  source.String(),
			"work/next.sh": `echo >>steps; n=$(wc -l <steps); echo "main.c:$n $(sed -n "$((n))p" main.c)"`,
		},
	}, lines, func(int, func(string) string) Reply { return Do(Shell("sh next.sh")).At(250_000) })
}

func changingPoll() Case {
	c := task(Case{
		Name: "changing-poll", Story: "32 polls at 250k of an upload, of which only the percentage changes", env: quickPace,
		files: map[string]string{"work/status.sh": `echo >>polls; echo "uploaded $((3 * $(wc -l <polls)))%"`},
	}, 32, func(int, func(string) string) Reply { return Do(Shell("sh status.sh")).At(250_000) })
	c.Promise = "is paced, and " + c.Promise
	return c
}
