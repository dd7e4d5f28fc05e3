package config

import (
	"strings"
	"testing"

	"agent-guard/internal/guard"
)

func TestARepositoryCanOnlyLowerThePriority(t *testing.T) {
	for _, c := range []struct {
		user, repository string
		want             guard.Priority
		problem          string
	}{
		{"", "high", guard.Normal, "can only tighten"},
		{"low", "normal", guard.Low, "can only tighten"},
		{"High", "high", guard.High, ""},
		{"high", " LOW ", guard.Low, ""},
		{"urgent", "", guard.Normal, "takes high, normal or low"},
	} {
		got := Resolve(
			Layer{Values: map[string]string{"AGENT_GUARD_PRIORITY": c.user}},
			Layer{Values: map[string]string{"priority": c.repository}, Tightens: true},
		)
		problems := strings.Join(got.Problems, "")
		if got.Priority != c.want || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
			t.Errorf("%+v: got %s, %q", c, got.Priority, problems)
		}
	}
}

func TestADaemonsVariableCanOnlyLowerThePriority(t *testing.T) {
	for value, want := range map[string]guard.Priority{"high": guard.Normal, "low": guard.Low} {
		if got := (Files{}).ResolveInDaemon([]string{"AGENT_GUARD_PRIORITY=" + value}).Priority; got != want {
			t.Errorf("%s: got %s", value, got)
		}
	}
}
