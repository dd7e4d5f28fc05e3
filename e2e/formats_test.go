package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestBinaryOpensTheSampleOfEveryFormat(t *testing.T) {
	b := newRepo(t, inOrder(), "")
	sample, err := filepath.Abs("../testdata/formats/1")
	must(t, err)
	b.sh(fmt.Sprintf(`sample=%q state=%q
		mkdir -p "$state" ~/.config/agent-guard
		cp -r "$sample/state.db" "$sample/journal" "$state"
		cp "$sample/config.toml" ~/.config/agent-guard
		cp "$sample/repository.toml" .agent-guard.toml
		cp -r "$sample/ledgers" .git/agent-guard`, sample, b.stateDir()))
	contains(t, b.guard("status"), "of 2 agents")
	lacks(t, b.guard("config")+b.doctor(), "ignored", "damaged")
	contains(t, b.guard("report", "36500"), "scope", "allow")
	contains(t, b.guard("job", "log"), "nightly", "has reached its cap")
	contains(t, b.guard("job", "log", "--json"), "Rewrote the résumé", "docs/résumé.md")
	contains(t, b.guard("job", "cron", "nightly"), "30 3 * * *")
}
