package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/history"
)

// corpus writes seeded Claude Code transcripts, and keeps their true totals.
type corpus struct {
	*rand.Rand
	t     testing.TB
	dir   string
	truth history.Totals
	size  int
	// traps adds the shapes on which readers disagree, which the benchmark's peer miscounts.
	traps bool
	words string
}

// loopFile is one transcript in the making.
type loopFile struct {
	*corpus
	lines              []string
	session, agent     string
	now                time.Time
	context            int64
	noRequestID, loose bool
}

func writeCorpus(t testing.TB, dir string, seed uint64, bytes int, traps bool) history.Totals {
	c := &corpus{Rand: rand.New(rand.NewPCG(seed, 1)), t: t, dir: dir, traps: traps}
	vocabulary := strings.Split(`if|return|value|config|the|"name"|err|{`+"\n"+`|}`+"\n"+`|42|C:\dir|naïve|12:00:01|parse(x)|request|handler|file|test|index|buffer`, "|")
	var words strings.Builder
	for words.Len() < 1<<20 {
		words.WriteString(vocabulary[c.IntN(len(vocabulary))] + " ")
	}
	c.words = words.String()
	for last := (&loopFile{}); c.size < bytes; {
		f := &loopFile{corpus: c, session: c.id(""), now: time.Date(2026, 10, 1, 0, 0, c.IntN(60*86_400), 0, time.UTC)}
		f.noRequestID, f.loose = traps && c.IntN(4) == 0, traps && c.IntN(4) == 0
		if c.IntN(5) == 0 && last.corpus != nil {
			f.lines, f.now, f.context = last.lines, last.now, last.context
		}
		f.converse()
		last = f
	}
	return c.truth
}

func (c *corpus) id(prefix string) string { return fmt.Sprintf("%s%016x", prefix, c.Uint64()) }

func (c *corpus) text(mean float64) string {
	n := min(int(mean*c.ExpFloat64())+10, len(c.words)/2)
	at := c.IntN(len(c.words) - n)
	return strings.ToValidUTF8(c.words[at:at+n], "")
}

func marshal(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func (f *loopFile) add(kind, message, more string) {
	f.now = f.now.Add(time.Duration(f.IntN(6000)) * time.Millisecond)
	line := fmt.Sprintf(`{"parentUuid":null,"isSidechain":%v,"cwd":"/src/project%c","sessionId":%q,"version":"2.1.287","message":%s,%s"type":%q,"uuid":%q,"timestamp":%q}`,
		f.agent != "", f.session[0], f.session, message, more, kind, f.id(""), f.now.Format("2006-01-02T15:04:05.000Z"))
	if f.loose {
		var spaced bytes.Buffer
		must(f.t, json.Indent(&spaced, []byte(line), "", ""))
		line = strings.ReplaceAll(spaced.String(), "\n", " ") + "\r"
	}
	f.lines = append(f.lines, line)
}

func (f *loopFile) step() {
	write, output := int64(200+f.IntN(4000)), int64(20+f.IntN(900))
	usage := fmt.Sprintf(`"input_tokens":3,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d`, write, f.context)
	f.truth.Input, f.truth.Output, f.truth.Requests = f.truth.Input+3, f.truth.Output+output, f.truth.Requests+1
	f.truth.CacheWrite, f.truth.CacheRead, f.context = f.truth.CacheWrite+write, f.truth.CacheRead+f.context, (f.context+write)%300_000
	id, call, request, advisor := f.id("msg_"), f.id("toolu_"), fmt.Sprintf(`"requestId":%q,`, f.id("req_")), ""
	if f.noRequestID {
		id, request = "msg_gateway"+f.session+f.agent, ""
	}
	if f.traps && f.IntN(30) == 0 {
		advisor = `,"iterations":[{"type":"message","input_tokens":3},{"type":"advisor_message","model":"claude-opus-5","input_tokens":900,"output_tokens":70}]`
		f.truth.Input, f.truth.Output = f.truth.Input+900, f.truth.Output+70
	}
	const response = `{"model":"claude-opus-4-6","id":%q,"role":"assistant","content":[%s],"usage":{%s,"output_tokens":%d%s}}`
	f.add("assistant", fmt.Sprintf(response, id, fmt.Sprintf(`{"type":"text","text":%s}`, marshal(f.text(700))), usage, 1, ""), request)
	f.add("assistant", fmt.Sprintf(response, id, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"Grep","input":{"pattern":%s}}`, call, marshal(f.text(200))), usage, output, advisor), request)
	result := marshal(f.text(3000) + `{"message":{"usage":{"input_tokens":9}}}`)
	f.add("user", fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]}`, call, result), fmt.Sprintf(`"toolUseResult":{"stdout":%s,"usage":{%s}},`, result, usage))
}

func (f *loopFile) converse() {
	for range 1 + f.IntN(20) {
		f.add("user", fmt.Sprintf(`{"role":"user","content":%s}`, marshal(f.text(300))), "")
		for range 1 + f.IntN(15) {
			f.step()
		}
		agent := &loopFile{corpus: f.corpus, session: f.session, agent: f.id("a"), now: f.now}
		if f.traps && f.IntN(10) == 0 {
			// A side question replays its parent's last response under another request's id.
			replayed := strings.NewReplacer(`"req_`, `"req_again`, "false", "true").Replace(f.lines[len(f.lines)-2])
			agent.lines = append(agent.lines, replayed)
		} else if f.IntN(3) > 0 {
			continue
		}
		for range 1 + f.IntN(30) {
			agent.step()
		}
		agent.write(filepath.Join(f.session, "subagents", []string{"", "workflows/wf_1"}[f.IntN(2)], "agent-"+agent.agent))
	}
	f.write(f.session)
}

func (f *loopFile) write(name string) {
	path, text := filepath.Join(f.dir, "projects", "project", name+".jsonl"), strings.Join(f.lines, "\n")+"\n"
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f.t, os.WriteFile(path, []byte(text), 0o600))
	must(f.t, os.Chtimes(path, f.now, f.now))
	f.size += len(text)
}
