package config_test

import (
	"strings"
	"testing"

	"agent-guard/internal/config"
)

func TestADaemonsVariablesTightenAndNeverLoosen(t *testing.T) {
	user := config.Layer{Source: "config.toml", Values: map[string]string{"budget_usd": "5", "store_name": "team"}}
	for variable, counts := range map[string]bool{
		"=off": false, "=observe": false, "=on": true,
		"_BUDGET_USD=3": true, "_BUDGET_USD=5": true, "_BUDGET_USD=6": false, "_BUDGET_USD=0": false,
		"_WINDOW_SECONDS=1": false, "_EXEMPT_MODELS=gpt": false, "_STORE_NAME=other": false,
		"_STORE=redis://localhost": true, "_JOURNAL=0": true,
	} {
		pair := config.Prefix + variable
		name, _, _ := strings.Cut(pair, "=")
		c := config.Files{User: user}.ResolveInDaemon([]string{pair})
		if applied := c.Values[config.Index(name)].Source == config.DaemonSource; applied != counts {
			t.Errorf("%s: applied is %v", pair, applied)
		}
		if told := strings.Contains(strings.Join(c.Problems, ""), "in config.toml"); told == counts {
			t.Errorf("%s: the problems are %q", pair, c.Problems)
		}
	}
}
