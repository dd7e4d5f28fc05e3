package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// managed runs a line on a machine with managed settings: in a mount namespace whose /etc is the sandbox's.
func (b *box) managed(line string) string {
	b.t.Helper()
	must(b.t, b.WriteFile("managed.sh", "mount --bind ../etc /etc\n"+line+"\n"))
	return b.sh("unshare --user --map-root-user --mount sh -e ../managed.sh")
}

func TestManagedSettingsAreWorkedAroundOrNamed(t *testing.T) {
	t.Parallel()
	const mod, hooks, nothing = "mod", "hooks", "nothing"
	for _, c := range []struct{ setting, value, guardedBy string }{
		{"strictKnownMarketplaces", `[{"source": "skills-dir"}]`, mod},
		{"strictKnownMarketplaces", `[]`, hooks},
		{"blockedMarketplaces", `[{"source": "skills-dir"}]`, hooks},
		{"strictPluginOnlyCustomization", `["mcp"]`, hooks},
		{"pluginConfigs", `{"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": true}}}`, hooks},
		{"strictPluginOnlyCustomization", `true`, nothing},
		{"allowManagedHooksOnly", `true`, nothing},
		{"disableAllHooks", `true`, nothing},
	} {
		t.Run(c.setting+"-"+c.guardedBy, func(t *testing.T) {
			b := newBox(t, inOrder(failing(4)...))
			must(t, b.WriteFile("etc/claude-code/managed-settings.d/policy.json", `{"`+c.setting+`": `+c.value+"}"))
			before := b.managed(`agent-guard doctor || echo "exit $?"`)
			equal(t, "doctor fails after the policy came", strings.Contains(before, "exit 1"), c.guardedBy != mod)

			installed := b.managed("agent-guard install claude-code")
			after := b.managed(`agent-guard doctor || echo "exit $?"`)
			for _, output := range []string{installed, after} {
				equal(t, "told of hooks", strings.Contains(output, "Command hooks guard Claude Code"), c.guardedBy == hooks)
				equal(t, "told of no guard", strings.Contains(output, "sessions are unguarded"), c.guardedBy == nothing)
				equal(t, "the file is named", strings.Contains(output, "policy.json sets "), c.guardedBy != mod)
			}
			equal(t, "doctor fails", strings.Contains(after, "exit 1"), c.guardedBy == nothing)

			b.managed(b.HeadlessLine("go"))
			equal(t, "requests", b.steps(false), 5)
			equal(t, "guarded", b.journalled("refuse retry") == 1, c.guardedBy != nothing)
		})
	}
}

func TestManagedHooksGuardWhereAUsersDoNot(t *testing.T) {
	b := claudeHooks.box(t, inOrder(failing(4)...))
	hooks := strings.TrimPrefix(strings.TrimSpace(b.read("../home/.claude/settings.json")), "{")
	must(t, b.WriteFile("etc/claude-code/managed-settings.json", `{"allowManagedHooksOnly": true,`+hooks))
	b.managed(b.HeadlessLine("go"))
	b.journalHas("refuse retry")
	contains(t, b.managed("agent-guard doctor"), "ok: installed")
}

// The Agent SDK passes its settingSources and plugins to the client as these flags.
func TestGuardIsLoadedByItsFolderWithoutUserSettings(t *testing.T) {
	t.Parallel()
	for _, sources := range []string{"project", "user,project"} {
		t.Run(sources, func(t *testing.T) {
			b := newBox(t, inOrder(failing(4)...))
			b.headless("go", "--setting-sources", sources, "--plugin-dir", filepath.Join(b.Home, ".claude/skills/agent-guard"))
			equal(t, "refusals", b.journalled("refuse retry"), 1)
			equal(t, "calls that ran", strings.Count(b.modelRead(), "No such file"), 3)
		})
	}
}
