package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/drill"
	"agent-guard/internal/engine/journal"
	"agent-guard/internal/guard"
	"agent-guard/internal/history"
)

type usageReport struct {
	Totals   history.Totals
	Groups   []history.Group
	LockOuts []history.LockOut `json:"lock_outs"`
	Skipped  map[string]any
}

func (b *box) usage(args ...string) (report usageReport) {
	must(b.t, json.Unmarshal([]byte(b.guard(append([]string{"usage", "--json"}, args...)...)), &report))
	return report
}

func (b *box) replay(args ...string) (replay history.Replay) {
	must(b.t, json.Unmarshal([]byte(b.guard(append([]string{"replay", "--json"}, args...)...)), &replay))
	return replay
}

// served is what the scripted API counted, less the side requests, which transcripts leave out.
func (b *box) served() (t history.Totals) {
	for _, x := range b.API.Exchanges() {
		if u := x.Reply.Usage; !x.Side && !x.Reply.LockedOut {
			t.Input, t.Output, t.CacheWrite, t.CacheRead, t.Requests = t.Input+u.Input, t.Output+u.Output, t.CacheWrite+u.CacheWrite, t.CacheRead+u.CacheRead, t.Requests+1
		}
	}
	return t
}

// tokensOf makes up for the responses that the client, now and then, records with the placeholder of 1 for their 200.
func tokensOf(t history.Totals) history.Totals {
	t.Output += 199 * t.Unfinished
	t.USD, t.GuessedUSD, t.Unpriced, t.Unfinished = 0, 0, 0, 0
	return t
}

func TestTotalsAreExactOnACorpusWithEveryTrap(t *testing.T) {
	b := newBox(t, inOrder())
	for seed := range uint64(4) {
		dir := filepath.Join(b.Root, fmt.Sprint("corpus", seed))
		truth := writeCorpus(t, dir, seed, 20<<20, true)
		b.Env = []string{"CLAUDE_CONFIG_DIR=" + dir + ", " + dir}
		for _, by := range []string{"day", "session", "project", "model"} {
			report, requests := b.usage("--by", by), int64(0)
			for _, group := range report.Groups {
				requests += group.Requests
			}
			equal(t, "totals", tokensOf(report.Totals), truth)
			equal(t, "requests by "+by, requests, truth.Requests)
		}
	}
}

// firstOfEach is the step at which each rule first acted, but for pacing, which a replay cannot time.
func firstOfEach(all []history.Intervention) map[string]int64 {
	first := map[string]int64{}
	for _, one := range all {
		if _, seen := first[one.Rule]; !seen && (one.Rule != "stall" || one.Action != guard.Wait) {
			first[one.Rule] = one.Step
		}
	}
	return first
}

func TestReplayOfAnUnguardedDrillAgreesWithTheGuardedOne(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string][]string{
		"flat-fanout": {"concurrency", "starts", "fuse", "refusals"}, "recursive-fanout": {"depth"},
		"refusal-storm": {"retry", "refusals"}, "same-search": {"stall"}, "edit-read-cycle": {"stall"}, "stop-hook-loop": {"stall"},
		"heavy-context": {"heavy-tools"}, "endless-work": {"budget"}, "cache-rewrites": {"cache-rewrites"}, "surprise-billing": {"daily"},
		"plan-wall": nil, "test-driven": nil, "screenshots": nil, "follow-ups": nil,
	} {
		t.Run(name, func(t *testing.T) { replayAgrees(t, name, rules) })
	}
}

func TestReplayOfRacingSessionsAgreesWithTheGuardedOnes(t *testing.T) {
	replayAgrees(t, "six-sessions-race", []string{"concurrency"})
}

// replayAgrees plays a case with and without the guard. The replay must find these rules at the same steps.
func replayAgrees(t *testing.T, name string, rules []string) {
	t.Parallel()
	all := drill.Cases()
	c := all[slices.IndexFunc(all, func(c drill.Case) bool { return c.Name == name })]
	var replayed, live []history.Intervention
	_, err := drill.Rig{Stage: claudeMod.stage, Client: tool(t, "claude"), Inspect: func(s *drill.Sandbox) {
		b := &box{s, t}
		report := b.usage()
		equal(t, "totals", tokensOf(report.Totals), b.served())
		equal(t, "lock-outs", len(report.LockOuts) == 1, b.tally().LockedOut)
		equal(t, "lines left out", fmt.Sprint(report.Skipped["examples"]), "[]")
		replayed = b.replay().Interventions
	}}.Play(t.Context(), c)
	must(t, err)
	if rules == nil {
		equal(t, "interventions", fmt.Sprint(firstOfEach(replayed)), "map[]")
		return
	}
	_, err = drill.Rig{Stage: claudeMod.stage, Client: tool(t, "claude"), Guard: binary, Inspect: func(s *drill.Sandbox) {
		b := &box{s, t}
		equal(t, "totals, with answers that the guard gave itself", tokensOf(b.usage().Totals), b.served())
		_, err := journal.Journal{Dir: filepath.Join(b.stateDir(), "journal")}.Read(time.Time{}, func(r guard.Record) {
			if one, ok := history.InterventionOf(r); ok {
				live = append(live, one)
			}
		})
		must(t, err)
	}}.Play(t.Context(), c)
	must(t, err)
	for _, rule := range rules {
		if got, want := firstOfEach(replayed)[rule], firstOfEach(live)[rule]; got != want || want == 0 {
			t.Errorf("%s trips at step %d in the replay, and at step %d live", rule, got, want)
		}
	}
}

func TestOddLinesAndFilesAreCountedAndNamesStayText(t *testing.T) {
	b := newBox(t, inOrder())
	const name = "<script>alert(1)</script>\x1b[2J"
	response := func(id string, more string) string {
		return fmt.Sprintf(`{"parentUuid":null,"cwd":%s,"message":{"id":%q,"model":%[1]s,"content":[{"type":"text","text":"secret%[3]s"}],"usage":{"input_tokens":10}},"type":"assistant","timestamp":%[4]q}`,
			marshal(name), id, more, time.Now().Format(time.RFC3339))
	}
	must(t, b.WriteFile("home/.claude/projects/p/s.jsonl", "\ufeff"+strings.Join([]string{
		response("first", ""), "", "not json", `["foreign"]`,
		`{"parentUuid":null,"type":"user","message":{"role":"user","content":"cut sh` + response("after a torn line", ""),
		`{"type":"progress","data":{"message":` + response("wrapped", "") + `}}`, response("wrapped", ""),
		response("long", strings.Repeat("x", 256<<20)), response("too long", strings.Repeat("x", 257<<20)),
		response("last", ""), response("torn", "")[:90],
	}, "\r\n")))
	must(t, os.Symlink("nowhere", filepath.Join(b.Home, ".claude/projects/p/gone.jsonl")))
	must(t, os.Symlink("..", filepath.Join(b.Home, ".claude/projects/p/loop")))
	report := b.usage()
	equal(t, "totals", report.Totals, history.Totals{Input: 50, Requests: 5, Unpriced: 50})
	delete(report.Skipped, "examples")
	equal(t, "left out", fmt.Sprint(report.Skipped), "map[foreign_lines:2 huge_lines:1 torn_lines:2 unreadable_files:1]")

	must(t, b.WriteFile("home/.claude/projects/p/s.jsonl", response("only", "")))
	printed := b.guard("usage", "--by", "project") + b.guard("replay", "--html", "replay.html") + b.guard("report", "--html", "report.html")
	contains(t, printed, `</script>\x1b[2J`, "unpriced", "1 file that cannot be read")
	lacks(t, printed, "\x1b", "secret")
	for _, page := range []string{b.read("replay.html"), b.read("report.html")} {
		contains(t, page, "&lt;script&gt;alert(1)")
		lacks(t, page, "<script", "secret", "NaN", "http://", "https://")
	}
}

func TestSuggestionSparesOrdinaryDaysAndKeepsTheBurst(t *testing.T) {
	b := newBox(t, inOrder())
	agents := func(day, n int, context int64) {
		at := time.Now().AddDate(0, 0, -day).Truncate(time.Hour)
		for agent := range n {
			var lines string
			for step := range 3 {
				lines += fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":"%d-%d-%d","model":"claude-opus-5","usage":{"input_tokens":%d}}}`+"\n",
					at.Add(time.Duration(step)*time.Minute).Format(time.RFC3339), day, agent, step, context)
			}
			must(t, b.WriteFile(fmt.Sprintf("home/.claude/projects/p/day%d/subagents/agent-%d.jsonl", day, agent), lines))
		}
	}
	for day := range 14 {
		agents(day+1, 6, 5000)
	}
	agents(15, 60, 40_000)
	interrupted := func(args ...string) int {
		sessions := map[string]bool{}
		for _, intervention := range b.replay(args...).Interventions {
			sessions[intervention.Session] = true
		}
		return len(sessions)
	}
	equal(t, "cheap days interrupted under the defaults", interrupted("--days", "14"), 0)
	const byCountAlone = "ask_above_usd = 0\n"
	must(t, b.WriteFile("home/.config/agent-guard/config.toml", byCountAlone))
	equal(t, "days interrupted by count alone", interrupted(), 15)
	equal(t, "the last days alone", interrupted("--days", "4") <= 4, true)
	equal(t, "days interrupted under another limit", interrupted("--set", "AGENT_MAX=6"), 1)
	contains(t, b.guard("usage"), "60 agents made 100% of the cost")
	suggestion := b.guard("replay", "--suggest")
	contains(t, uncommented(suggestion), "config set agent_max 6", "interrupted 0 times, and 1 of 1 burst is caught")
	b.applySuggestion(suggestion)
	equal(t, "days interrupted under the suggestion", interrupted(), 1)
}
