package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
)

var opencode = withTraits("opencode", opencodeTraits)

// opencodeTraits are those of its forks too.
var opencodeTraits = traits{
	dropFails: true, folderArgument: "workdir", database: true, twoEscapes: true,
	dialog: dialogKeys{sign: opencodeDialog, choose: chooseInOpencode},
}

func TestOpencodeDoctorAndAPluginOfTheUsers(t *testing.T) {
	b := opencode.box(t, inOrder())
	contains(t, b.exits(1, "OPENCODE_PURE=1 agent-guard doctor"), "turns plugins off")
	must(t, b.WriteFile("home/.config/opencode/plugins/agent-guard/loop.ts", "damaged"))
	contains(t, b.doctor(), "damaged or from another version")
	contains(t, b.guard("uninstall", "opencode"), "uninstalled")
	equal(t, "what is left", b.sh("ls -A ~/.config/opencode"), "opencode.json\n")
	must(t, b.WriteFile("home/.config/opencode/plugins/agent-guard.js", "mine"))
	contains(t, b.exits(1, "agent-guard install opencode"), "a plugin of your own")
	equal(t, "the user's plugin", b.sh("agent-guard uninstall opencode >/dev/null; cat ~/.config/opencode/plugins/*"), "mine")
}

func TestOpencodeNotesThenDropsALargeContext(t *testing.T) {
	b := opencode.box(t, inOrder(drill.Do(drill.Shell("echo 1")).At(500_000), drill.Do(drill.Read("missing")).At(500_000), drill.Reply{}.At(500_000)), "CONTEXT_HARD=500000")
	b.headless("go")
	contains(t, b.modelRead(), "agent-guard: ", "500k")
	// opencode would retry an error that has this figure in it.
	contains(t, b.headless("again", "--continue").Stderr, "500k")
	equal(t, "requests", b.tally().Requests, 3)
	b.journalHas("note context-note", "drop context")
}

func TestOpencodeStopsAtTheDailyLimitAndDropsADormantPrompt(t *testing.T) {
	b := opencode.box(t, working, "DAILY_USD=0.03", "DORMANT_CONTEXT=10000", "DORMANT_SECONDS=1", "DORMANT_MAX=0")
	contains(t, b.exits(1, "opencode run --title Drill go"), "agent-guard: stopped")
	requests := b.tally().Requests
	time.Sleep(time.Second)
	b.exits(1, "opencode run --continue again")
	equal(t, "requests", b.tally().Requests, requests)
	b.journalHas("stop daily", "drop dormant")
}

func TestOpencodeHistoryComesFromItsDatabase(t *testing.T) {
	main, requests := inOrder(append([]drill.Reply{drill.Do(drill.Agents(6, "Part")...)}, failing(5)...)...), int64(0)
	b := opencode.box(t, func(r drill.Request) drill.Reply {
		if requests++; r.Agent != "" {
			return drill.Reply{}.At(20_000 + requests).After(2 * time.Second)
		} else if strings.Contains(r.News, "again") {
			return drill.Reply{}
		}
		return main(r)
	})
	b.guard("uninstall", "opencode")
	b.headless("go")
	b.headless("again", "--continue", "--fork")
	database := filepath.Join(b.Home, ".local/share/opencode/opencode.db")
	fingerprint := fmt.Sprintf("cksum %s", database)
	before := b.sh(fingerprint)
	equal(t, "totals", tokensOf(b.usage().Totals), b.served())
	var rules []string
	for _, one := range b.replay().Interventions {
		rules = append(rules, one.Rule)
		equal(t, "attended", one.Action == "ask", false)
	}
	equal(t, fmt.Sprint("replayed ", rules), slices.Contains(rules, "concurrency") && slices.Contains(rules, "retry"), true)
	equal(t, "the database", b.sh(fingerprint), before)

	b.sh(`opencode db "UPDATE part SET data = iif(rowid = 1, '{\"type\":', '[]') WHERE rowid <= 2"`)
	equal(t, "torn and foreign rows", b.usage().tornAndForeign(), "1 1")
	b.Env = append(b.Env, "PATH="+b.Temp)
	contains(t, fmt.Sprint(b.usage().Skipped), "opencode, which is not on the PATH")
}
