package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/price/name"
)

// vendors is the source's providers that are read, each for the ids with a prefix. The first to list a model sets
// its price, so resellers come last.
var vendors = []struct{ provider, prefix string }{
	{"anthropic", ""}, {"openai", ""}, {"google", "gemini"}, {"x-ai", ""}, {"deepseek", ""}, {"moonshotai", ""},
	{"zai", ""}, {"zhipuai", ""}, {"minimax", ""}, {"mistral", ""}, {"meta", ""},
	{"github-copilot", "mai-"}, {"openrouter", "qwen/"},
}

// source is the data of genai-prices.
type source struct {
	Version   string
	Providers json.RawMessage
}

// dump prints the package's bundled data, which it holds only as JavaScript. It fetches nothing.
const dump = `require('./dist/index.cjs').waitForUpdate().then(providers =>
	console.log(JSON.stringify({ version: require('./package.json').version, providers })))`

func readSource(dir string) (s source, err error) {
	node := exec.Command("node", "--input-type=commonjs", "--eval", dump)
	node.Dir = dir
	node.Stderr = os.Stderr
	output, err := node.Output()
	if err != nil {
		return s, fmt.Errorf("reading %s: %w", dir, err)
	}
	err = json.Unmarshal(output, &s)
	return s, err
}

func (s source) list() list {
	models := list{}
	for _, vendor := range vendors {
		query := fmt.Sprintf("#(id==%q).models", vendor.provider)
		for _, model := range gjson.GetBytes(s.Providers, query).Array() {
			if id := model.Get("id").String(); strings.HasPrefix(id, vendor.prefix) {
				models.add(append(spellings(model.Get("match")), id), periodsOf(model))
			}
		}
	}
	return models
}

// unwanted matches the ids of fine-tuned models and resellers' variants, of models for media, and of those from
// before tool calls.
var unwanted = regexp.MustCompile(`:|\.ft-|audio|image|live|realtime|transcribe|tts|embed|voxtral|` +
	`^(text-|ada|babbage|curie|davinci|claude-2|claude-v1|gpt-3)`)

// add lists a model under each of its ids that is still free. It leaves out a model that is not billed by the token,
// and one whose id gives its size: what that costs depends on who runs it.
func (l list) add(ids []string, periods []period) {
	if latest := periods[len(periods)-1].rate; latest.input == 0 || latest.output == 0 {
		return
	}
	for _, id := range ids {
		if n := name.Parse(id); l[n] == nil && !n.HasSize() && !unwanted.MatchString(id) {
			l[n] = periods
		}
	}
}

// spellings returns the ids that a rule of matching names outright.
func spellings(match gjson.Result) (ids []string) {
	for _, rule := range match.Get("or").Array() {
		ids = append(ids, spellings(rule)...)
	}
	for _, kind := range []string{"equals", "starts_with"} {
		if id := match.Get(kind); id.Exists() {
			ids = append(ids, id.String())
		}
	}
	return ids
}

// periodsOf reads a model's prices. Where they depend on the hour of the day, those of the peak hours stand for all.
func periodsOf(model gjson.Result) (periods []period) {
	prices := model.Get("prices")
	if !prices.IsArray() {
		periods = []period{readPeriod(prices)}
	} else {
		for _, conditional := range prices.Array() {
			p := readPeriod(conditional.Get("prices"))
			p.since = conditional.Get("constraint.start_date").String()
			if conditional.Get("constraint.start_time").Exists() {
				p.since = periods[len(periods)-1].since
				periods = periods[:len(periods)-1]
			}
			periods = append(periods, p)
		}
	}
	// The source has only today's price of fast mode. Its ratio to the normal price is taken to have held always.
	fast := model.Get(`price_variants.#(when.service_tier=="priority").prices`)
	if fast.Exists() {
		factor := readPeriod(fast).rate.input / periods[len(periods)-1].rate.input
		for i := range periods {
			periods[i].fast = factor
		}
	}
	return periods
}

func readPeriod(prices gjson.Result) period {
	p := period{rate: readRate(prices, "base"), longContext: prices.Get("input_mtok.tiers.0.start").Int()}
	if p.longContext > 0 {
		p.longRate = readRate(prices, "tiers.0.price")
	}
	return p
}

// readRate reads one tier. Cache tokens that have no price of their own cost as much as input.
func readRate(prices gjson.Result, tier string) rate {
	usd := func(class string) float64 {
		price := prices.Get(class + "_mtok")
		if price.IsObject() {
			return price.Get(tier).Float()
		}
		return price.Float()
	}
	input := usd("input")
	write := cmp.Or(usd("cache_write"), input)
	return rate{input, usd("output"), cmp.Or(usd("cache_read"), input), write, cmp.Or(usd("cache_write_1h"), write)}
}
