package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
	"agent-guard/internal/price"
)

// everyClass is a request with tokens of every class.
var everyClass = guard.Usage{Input: 1000, Output: 2000, CacheWrite: 30_000, CacheWriteHour: 10_000, CacheRead: 100_000}

func TestThePriceListIsWhatItsSourceGives(t *testing.T) {
	t.Parallel()
	generated, err := exec.Command("go", "run", "../internal/price/generate", tool(t, "genai-prices")).Output()
	must(t, err)
	kept, err := os.ReadFile("../internal/price/list.go")
	must(t, err)
	if string(generated) != string(kept) {
		t.Error("internal/price/list.go is out of date: run `make prices`")
	}
}

func TestListPricesAgreeWithTheClients(t *testing.T) {
	usage := everyClass
	usage.Searches = 2
	b := newBox(t, func(drill.Request) drill.Reply { return drill.Reply{Usage: usage} })
	// An alias stands for the latest model of its family, so a new one shows here.
	for _, model := range []string{
		"fable", "opus", "sonnet", "haiku",
		"claude-fable-5-1", "claude-fable-5", "claude-mythos-5-2", "claude-mythos-5",
		"claude-opus-5-5", "claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5",
		"claude-sonnet-5-5", "claude-sonnet-5", "claude-sonnet-4-6", "claude-sonnet-4-5", "claude-haiku-4-5",
	} {
		for _, fast := range []bool{false, true}[:1+strings.Count(model, "opus")] {
			usage.Fast = fast
			result := b.headless("go", "--model", model, "--output-format", "json").Stdout
			charged := fmt.Sprintf("%.5f", gjson.Get(result, "total_cost_usd").Float())
			listed := fmt.Sprintf("%.5f", price.Listed(model).Price(usage, time.Now()).USD)
			equal(t, fmt.Sprint(model, ", fast: ", fast), listed, charged)
			allListed(t, 1, []string{gjson.Get(result, "modelUsage.@keys.0").String()})
		}
	}
}

// allListed checks that there are enough models to believe that the client was understood, and that each has a price
// of its own. Those that are named last may have a guess.
func allListed(t *testing.T, least int, models []string, mayBeGuessed ...string) {
	t.Helper()
	if len(models) < least {
		t.Errorf("the client offers only %q", models)
	}
	for _, id := range models {
		if model := price.Listed(id); !model.Known() || model.Guess && !slices.Contains(mayBeGuessed, id) {
			t.Errorf("%s is not in the price list: add it to internal/price/generate/additions.go", id)
		}
	}
}

// ask runs the client for what it prints.
func (b *box) ask(args ...string) string {
	b.t.Helper()
	output, err := b.Run(b.context(), b.Stage.Program(), args...)
	must(b.t, err)
	return output.Stdout
}

// captured returns the first group of each match.
func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestCodexOffersNoModelWithoutAPrice(t *testing.T) {
	b := setupNamed("codex").box(t, inOrder())
	var models []string
	must(t, json.Unmarshal([]byte(gjson.Get(b.ask("debug", "models", "--bundled"), "models.#.slug").Raw), &models))
	allListed(t, 10, models, "codex-auto-review")
}

func TestCopilotOffersNoModelWithoutAPrice(t *testing.T) {
	b := setupNamed("copilot").box(t, inOrder())
	_, help, _ := strings.Cut(b.ask("help", "config"), "`model`:")
	help, _, _ = strings.Cut(help, "\n\n")
	allListed(t, 20, captured(`- "(.*)"`, help))
}

// Gemini CLI has no command that lists its models, but its reference holds the default list. Gemma is free of charge,
// and is left without a price so that the budget in tokens holds.
func TestGeminiOffersNoModelWithoutAPrice(t *testing.T) {
	t.Parallel()
	program, err := filepath.EvalSymlinks(tool(t, "gemini"))
	must(t, err)
	reference, err := os.ReadFile(filepath.Join(filepath.Dir(program), "docs", "reference", "configuration.md"))
	must(t, err)
	models := captured(`"(gemini-[^"]*)": \{\s*"tier"`, string(reference))
	allListed(t, 8, models, "gemini-3.1-pro-preview-customtools")
}

// opencode reaches hundreds of providers, and prices their models itself. The list stands in for three.
func TestOpencodeOffersNoModelWithoutAPrice(t *testing.T) {
	b := setupNamed("opencode").box(t, inOrder())
	must(t, b.WriteFile("home/.config/opencode/opencode.json", `{"provider": {"anthropic": {}, "openai": {}, "google": {}}}`))
	// opencode exits without waiting for a full pipe to be read.
	b.sh("opencode models --verbose >models")
	var models []string
	for _, about := range captured(`(?ms)^(\{.*?^\})`, b.read("models")) {
		model := gjson.Parse(about)
		isAgentic := model.Get("capabilities.toolcall").Bool() && !model.Get("capabilities.output.audio").Bool() &&
			!model.Get("capabilities.output.image").Bool()
		isMajor := slices.Contains([]string{"anthropic", "openai", "google"}, model.Get("providerID").String())
		if isAgentic && isMajor && model.Get("cost.input").Float() > 0 {
			models = append(models, model.Get("api.id").String())
		}
	}
	allListed(t, 50, models, "gemini-3.1-pro-preview-customtools", "gemini-2.5-computer-use-preview-10-2025",
		"deep-research-preview-04-2026", "deep-research-max-preview-04-2026")
}
