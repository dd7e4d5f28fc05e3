package e2e

import (
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

const userFile = "home/.config/agent-guard/config.toml"

func brokenFileKeepsItsBudget(t *testing.T, s setup) {
	b := s.box(t, s.calling(12, guard.Usage{Input: 1000, Output: 1000}))
	must(t, b.WriteFile(userFile, "budget_usd = \"$2.50\"\nagent_tokens_max = 10M\n"+
		"[prices.\"-\"]\ninput = 0\noutput = 1000\n"))
	output := s.finish(t, b.start("go", s.verbose...))
	b.journalHas("stop budget")
	if steps := b.steps(false); steps > 8 {
		t.Errorf("%d requests of $1 under a budget of $2.50", steps)
	}
	s.shown(t, output, "config.toml: line 2 is not valid TOML; write agent_tokens_max")
	lacks(t, b.modelRead(), "config.toml")
}

func typoInMidSessionIsTold(t *testing.T, s setup) {
	b := s.box(t, inOrder(
		drill.Do(waitForRelease()),
		// A bridge reads the files again after two seconds.
		drill.Do(drill.Shell("sleep 2.1; echo rested")),
		drill.Do(drill.Shell("echo done")),
	))
	client := b.start("go", s.verbose...)
	b.await("the first request", func() bool { return b.steps(false) > 0 })
	must(t, b.WriteFile(userFile, "mode = on\n"))
	b.release()
	must(t, client.Wait())
	output := drill.Output{Stdout: client.stdout.String(), Stderr: client.stderr.String()}
	const notice = "config.toml: line 1 is not valid TOML"
	s.shown(t, output, notice)
	if told := strings.Count(output.Stdout+output.Stderr, notice); told > 1 {
		t.Errorf("told %d times", told)
	}
}

// A headless Codex shows no notices.
func TestCodexShowsMistakesInItsTerminal(t *testing.T) {
	s := setupNamed("codex")
	b := s.box(t, inOrder(drill.Do(waitForRelease()), drill.Do(drill.Shell("echo done"))))
	must(t, b.WriteFile(userFile, "budget_usd = $5\n"))
	term := b.inTerminal(append([]string{b.Bin("codex")}, s.stage.Interactive("go")...)...)
	term.see(`write budget_usd = "$5"`)
	must(t, b.WriteFile(userFile, "[jobs.x]\nbudget_usd = 5\n"))
	b.release()
	term.see("budget_usd stands below [jobs.x]")
}

func mistakesInTheSettings(t *testing.T, s setup) {
	t.Parallel()
	t.Run("broken file", func(t *testing.T) { brokenFileKeepsItsBudget(t, s) })
	t.Run("mid-session", func(t *testing.T) { typoInMidSessionIsTold(t, s) })
}

func TestMistakesInTheSettings(t *testing.T) { eachSetup(t, isClaudeCode, mistakesInTheSettings) }

func TestSuiteInOthersWithMistakesInTheSettings(t *testing.T) {
	eachSetup(t, func(s setup) bool { return !isClaudeCode(s) }, mistakesInTheSettings)
}
