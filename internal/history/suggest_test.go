package history

import (
	"testing"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
)

func TestSuggestionsScaleRealSettingsAndNoShareOfAPlan(t *testing.T) {
	for _, rule := range guard.Rules {
		if setting := settingOf(rule.Name); setting != "" && config.Index(setting) < 0 {
			t.Errorf("%s names %s, which is no setting", rule.Name, setting)
		}
	}
	for _, rule := range tightenedRules {
		if settingOf(rule) == "" {
			t.Errorf("%s has no setting to lower", rule)
		}
	}
	for _, rule := range []string{"plan", "plan-full", "burn", "reserve"} {
		if setting := settingOf(rule); setting != "" {
			t.Errorf("%s would be scaled through %s", rule, setting)
		}
	}
}
