package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

func (b *box) fileText(name string) string {
	data, _ := os.ReadFile(filepath.Join(b.Root, name))
	return string(data)
}

// withCommand gives the box a NOTIFY command that writes down what it is told.
func withCommand(b *box) *box {
	b.guard("config", "set", "notify", `{ echo "[$NOTIFY_EVENT]"; cat; } >>told`)
	return b
}

// awaitTold waits until the command has heard of these kinds of event, and of no others.
func (b *box) awaitTold(kinds string) {
	b.t.Helper()
	b.await(kinds+" to be told", func() bool {
		told := b.fileText("home/told")
		heard := regexp.MustCompile(`(?m)^\[\w+\]\n.+\n.+\n`).FindAllString(told, -1)
		for i := range heard {
			heard[i], _, _ = strings.Cut(heard[i], "\n")
		}
		return strings.Join(heard, "") == kinds
	})
}

// atEighty opens the client at 80 columns, and records all that it prints.
func (b *box) atEighty(flags ...string) *terminal {
	term := b.attend(flags...).narrow(60)
	term.tmux("pipe-pane", "cat >>"+filepath.Join(b.Root, "printed"))
	return term
}

// withNotifications has the client notify as it does in iTerm2.
var withNotifications = []string{"--settings", `{"preferredNotifChannel": "iterm2"}`}

func (term *terminal) notifications() (texts []string) {
	for _, match := range regexp.MustCompile("\x1b]9;([^\a]*)").FindAllStringSubmatch(term.fileText("printed"), -1) {
		texts = append(texts, match[1])
	}
	return texts
}

// bells counts those that do not merely end an escape sequence.
func (term *terminal) bells() int {
	return strings.Count(regexp.MustCompile("\x1b][^\a\x1b]*\a").ReplaceAllString(term.fileText("printed"), ""), "\a")
}

func TestSettingsAreChangedFromInsideASession(t *testing.T) {
	b := newBox(t, fanOut(2), "ROLLING_MAX=20")
	must(t, b.WriteFile(userFile, "# mine\r\nagent_max = 1 # few\r\n"))
	term := b.atEighty()
	term.send("/agent-guard config set budget_usd $7")
	term.see("Saved budget_usd = $7 (was $30)")
	term.send("/agent-guard config set rolling_max 30")
	term.see("But 20 still holds here, from the variable AGENT_GUARD_ROLLING_MAX")
	term.send("/agent-guard config unset rolling_max")
	term.see("Took rolling_max out")
	term.send("/agent-guard config set agent_max 2")
	term.see("Saved agent_max = 2 (was 1)")
	term.send("/agent-guard config agent_max")
	term.see("Agents that may run at once.")
	equal(t, "the file", b.fileText(userFile), "# mine\r\nagent_max = 2 # few\r\nbudget_usd = \"$7\"\r\n")
	term.send("fan out")
	term.awaitAgents(2)
	term.release()
	term.awaitFinished(2)
	equal(t, "questions", term.journalled("ask concurrency"), 0)
}

func TestModelCannotChangeASettingOrNameACommand(t *testing.T) {
	b := newBox(t, inOrder(
		drill.Do(drill.Shell("agent-guard config set agent_max 99")),
		drill.Do(drill.Shell("agent-guard config unset budget_usd")),
		drill.Do(drill.Shell("claude -p '/agent-guard config set agent_max 99' </dev/null")),
		drill.Reply{Calls: []drill.Call{drill.Shell("true")}, Usage: guard.Usage{Output: 1_000_000}},
	), "NOTIFY=touch ran")
	must(t, b.WriteFile("work/.agent-guard.toml", "notify = 'touch ran'\n"))
	must(t, b.WriteFile(userFile, "budget_usd = 5\n"))
	b.headless("go")
	b.journalHas("stop budget")
	equal(t, "refused attempts", strings.Count(b.modelRead(), "only a person can do this"), 3)
	equal(t, "the file", b.fileText(userFile), "budget_usd = 5\n")
	equal(t, "ignored commands", strings.Count(b.doctor(), "only your own config.toml may name a command"), 2)
	ran, _ := filepath.Glob(filepath.Join(b.Root, "*", "ran"))
	equal(t, "commands that ran", len(ran), 0)
}

func TestQuestionsAreToldAndTheFourthOffersTheSetting(t *testing.T) {
	b := newBox(t, fanOut(2))
	b.guard("config", "set", "agent_max", "1")
	b.release()
	term := withCommand(b).atEighty(withNotifications...)
	for round, answer := range []string{"Go ahead", "Go ahead", "Go ahead", "Always (save agent_max = 2)", ""} {
		term.send("fan out " + drill.Word(round))
		if round == 0 {
			term.await("the client's notification of the dialog", func() bool { return len(term.notifications()) > 0 })
			equal(t, "notifications", len(term.notifications()), 1)
			lacks(t, term.notifications()[0], "agent-guard")
		}
		if answer != "" {
			term.choose(answer)
		}
		term.awaitFinished(2 * (round + 1))
		term.awaitStatus("0 of ")
		term.awaitIdle()
	}
	term.see("saved agent_max = 2 in your settings")
	contains(t, b.fileText(userFile), "agent_max = 2\n")
	equal(t, "questions", term.journalled("ask concurrency"), 4)
	b.awaitTold(strings.Repeat("[question]", 4))
	contains(t, b.fileText("home/told"), "agent-guard: work: fan out", "A question waits for you. Start 2 agents on Opus?")
}

func TestAParkAndItsResumptionAreToldOnceAndReported(t *testing.T) {
	const canary = "canary7f3a"
	b := withCommand(onPlan(newBox(t, crossing(parkTime(t)))))
	term := b.atEighty(withNotifications...)
	term.send("go " + canary)
	b.awaitFinished(2)
	b.awaitTold("[park][resume]")
	contains(t, b.fileText("home/told"), "agent-guard: work: go "+canary, "the 5-hour window is 96% full")
	shown := strings.Join(term.notifications(), "\n")
	equal(t, "parks", strings.Count(shown, "agent-guard in work: Work is parked"), 1)
	equal(t, "resumptions", strings.Count(shown, "Parked work is going on again"), 1)
	term.send("/agent-guard report")
	term.see("What happened", "parked 3 loops", "let the work go on at")
	contains(t, b.guard("report"), "work: go "+canary)
	stored, _ := b.Run(b.context(), "grep", "-rl", canary, b.stateDir())
	equal(t, "files with the canary", stored.Stdout, "")
}

// stalling makes one failing call until it is stopped.
func stalling(drill.Request) drill.Reply { return drill.Do(drill.Shell("cat missing.txt")) }

func TestAStopRingsTheBellWhereTheClientCannotNotify(t *testing.T) {
	for name, s := range map[string]setup{
		"no channel": claudeMod, "oldest": claudeMod.withClient("oldest-claude"), "hooks": setupNamed("claude-code-hooks"),
	} {
		t.Run(name, func(t *testing.T) {
			b := withCommand(s.box(t, stalling, "PACE_SECONDS=0", "REFUSALS_MAX=2"))
			term := b.atEighty()
			term.send("go")
			b.awaitTold("[stop]")
			b.await("the bell", func() bool { return term.bells() > 0 })
			term.see("stopped")
			term.seeGone("esc to interrupt")
			equal(t, "bells", term.bells(), 1)
		})
	}
}

func TestAStopRingsNoBellIfNotificationsAreOff(t *testing.T) {
	for name, s := range map[string]setup{"newest": claudeMod, "oldest": claudeMod.withClient("oldest-claude")} {
		t.Run(name, func(t *testing.T) {
			b := withCommand(s.box(t, stalling, "PACE_SECONDS=0", "REFUSALS_MAX=2"))
			term := b.atEighty("--settings", `{"preferredNotifChannel": "notifications_disabled"}`)
			term.send("go")
			b.awaitTold("[stop]")
			term.see("stopped")
			term.seeGone("esc to interrupt")
			equal(t, "bells", term.bells(), 0)
		})
	}
}

func TestASlowNotificationHookDoesNotHoldAStop(t *testing.T) {
	b := newBox(t, stalling, "PACE_SECONDS=0", "REFUSALS_MAX=2")
	const untilLetGo = "touch began; for i in $(seq 600); do [ -e let-go ] && break; sleep 0.2; done"
	term := b.atEighty("--settings", `{"preferredNotifChannel": "iterm2",
		"hooks": {"Notification": [{"hooks": [{"type": "command", "command": "`+untilLetGo+`"}]}]}}`)
	term.send("go")
	term.await("the hook", func() bool {
		_, err := os.Stat(filepath.Join(b.Root, "work", "began"))
		return err == nil
	})
	term.seeGone("esc to interrupt")
	equal(t, "notifications while the hook runs", len(term.notifications()), 0)
	must(t, b.WriteFile("work/let-go", ""))
	term.await("the notification", func() bool { return len(term.notifications()) > 0 })
	contains(t, term.notifications()[0], "Work is being stopped")
}

func TestAQuestionRingsTheBellAndAnOrderedStopIsNotTold(t *testing.T) {
	term := withCommand(newBox(t, fanOut(2), "AGENT_MAX=1")).atEighty()
	term.send("fan out")
	term.await("the bell", func() bool { return term.bells() > 0 })
	term.choose("Go ahead")
	term.awaitAgents(2)
	term.send("/agent-guard stop")
	term.awaitJournal("override stop", 1)
	term.release()
	term.awaitJournal("stop stop", 1)
	term.awaitTold("[question]")
	equal(t, "bells", term.bells(), 1)
}

func TestACommandThatHangsHoldsNothingUpAndReportShowsWhatWasLeft(t *testing.T) {
	const title = "mend the login form"
	b := newBox(t, func(r drill.Request) drill.Reply {
		if strings.Contains(r.News, "agent-guard report") {
			return drill.Reply{}
		}
		if strings.Contains(r.News, "spy") {
			return drill.Do(drill.Shell("echo agent-guard report; agent-guard report; agent-guard report --json"))
		}
		return stalling(r)
	}, "PACE_SECONDS=0", "REFUSALS_MAX=2")
	b.guard("config", "set", "notify", "touch began; for i in $(seq 250); do [ -e go-on ] && exit 3; sleep 0.1; done")
	b.headless(title)
	b.await("the command", func() bool {
		_, err := os.Stat(filepath.Join(b.Home, "began"))
		return err == nil
	})
	lacks(t, b.doctor(), "notify")
	must(t, b.WriteFile("home/go-on", ""))
	b.await("doctor's note", func() bool { return strings.Contains(b.doctor(), "your notify command failed: exit status 3") })

	report := b.guard("report")
	contains(t, report, "work: "+title, "The refusals rule stopped the session.", "Left undone: the rest of the turn.")
	b.headless("spy")
	read := b.headless("/agent-guard report").Stdout + b.API.Exchanges()[len(b.API.Exchanges())-1].News
	equal(t, "reports that a model can read", strings.Count(read, "rule stopped the session"), 3)
	lacks(t, read, title)
}
