package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

const userFile = "home/.config/agent-guard/config.toml"

// toldOnce checks that the person saw a notice once, where the headless client shows any, and the model never.
func (s setup) toldOnce(t *testing.T, b *box, output drill.Output, notice string) {
	t.Helper()
	s.shown(t, output, notice)
	if told := strings.Count(output.Stdout+output.Stderr, "a mistake in the settings"); told > 1 {
		t.Errorf("told %d times", told)
	}
	lacks(t, b.modelRead(), "a mistake in the settings")
}

func brokenFileKeepsItsBudget(t *testing.T, s setup) {
	b := s.box(t, s.calling(12, guard.Usage{Input: 1000, Output: 1000}))
	must(t, b.WriteFile(userFile, "budget_usd = \"$2.50\"\nagent_tokens_max = 10M\n"+
		"[prices.\"-\"]\ninput = 0\noutput = 1000\n"))
	output := s.finish(t, b.start("go", s.verbose...))
	b.journalHas("stop budget")
	if steps := b.steps(false); steps > 8 {
		t.Errorf("%d requests of $1 under a budget of $2.50", steps)
	}
	s.toldOnce(t, b, output, `line 2 is not valid TOML; write agent_tokens_max = "10M"`)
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
	s.toldOnce(t, b, output, filepath.Base(userFile)+": line 1 is not valid TOML")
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
