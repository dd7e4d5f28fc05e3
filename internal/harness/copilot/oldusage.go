package copilot

import (
	"cmp"
	"maps"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/sys/jsonscan"
)

// mostParts bounds the requests into which one total is divided.
const mostParts = 100_000

// oldUsage reads the spend of clients up to 1.0.68, which write no usage records. They give each response's output,
// and each model's totals when the process ends.
type oldUsage struct {
	*transcript.Feed
	// hasRecords means that a newer client has taken over, whose totals repeat its records.
	hasRecords bool
	// last is the totals at the last shutdown, by model, and responses the responses since then.
	last      map[string]modelTotal
	responses []transcript.Entry
}

type modelTotal struct {
	guard.Usage
	requests int64
	usd      float64
}

func (o *oldUsage) notice(l line) {
	switch {
	case o.hasRecords:
	case l.kind == "session.usage_record", l.kind == "session.shutdown" && totalsRecords(l):
		o.hasRecords = true
		o.responses = nil
	case l.kind == "assistant.message":
		entry := reader{Feed: o.Feed}.entry(transcript.Spent, l)
		entry.Spend = transcript.Spend{Key: transcript.Key(l.id, l.timestamp), Model: l.field("model").Text()}
		entry.Spend.Output = l.field("outputTokens").Count()
		o.responses = append(o.responses, entry)
	case l.kind == "session.resume":
		o.endProcess()
	case l.kind == "session.shutdown":
		o.readShutdown(l)
	}
}

// totalsRecords reports whether a shutdown says that its totals come from records, which another file may hold.
func totalsRecords(l line) bool {
	marks := l.field("usageAccountingWatermarks")
	for range marks.Fields() {
		if marks.Count() > 0 {
			return true
		}
	}
	return false
}

func (o *oldUsage) readShutdown(l line) {
	totals := map[string]modelTotal{}
	models := l.field("modelMetrics")
	for model := range models.Fields() {
		totals[jsonscan.Unescape(model)] = readModelTotal(models.Raw())
	}
	if len(totals) == 0 {
		return
	}
	if !o.continuesLast(totals) {
		o.last = nil
	}
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		before, now := o.last[model], totals[model]
		more := transcript.Growth(before.Usage, now.Usage)
		o.spread(l, model, modelTotal{more, now.requests - before.requests, now.usd - before.usd})
	}
	o.last = totals
	o.responses = nil
}

// readModelTotal reads counts whose input includes the cache, and whose output includes reasoning.
func readModelTotal(metrics []byte) modelTotal {
	usage := jsonscan.Field(metrics, "usage").Raw()
	count := func(name string) int64 { return jsonscan.Field(usage, name).Count() }
	t := modelTotal{
		requests: jsonscan.Field(jsonscan.Field(metrics, "requests").Raw(), "count").Count(),
		usd:      nanoCreditUSD * transcript.Amount(jsonscan.Field(metrics, "totalNanoAiu").Raw()),
	}
	t.Output = count("outputTokens")
	t.CacheRead = count("cacheReadTokens")
	t.CacheWrite = count("cacheWriteTokens")
	t.Input = max(0, count("inputTokens")-t.CacheRead-t.CacheWrite)
	return t
}

// continuesLast reports whether totals include those of the last shutdown. On a resume, some versions count on and
// others begin again. The number of responses in between tells which, if no count has fallen.
func (o *oldUsage) continuesLast(totals map[string]modelTotal) bool {
	var before, now int64
	for model, last := range o.last {
		if totals[model].requests < last.requests || transcript.Growth(totals[model].Usage, last.Usage).Tokens() > 0 {
			return false
		}
		before += last.requests
	}
	for _, total := range totals {
		now += total.requests
	}
	return now-int64(len(o.responses)) >= (before+1)/2
}

// spread divides a model's total evenly among its requests, at the times of its responses. As one request, it would
// be priced as a huge conversation, and fall on the day of the shutdown.
func (o *oldUsage) spread(l line, model string, total modelTotal) {
	if total.Tokens() == 0 {
		return
	}
	places := slices.DeleteFunc(slices.Clone(o.responses), func(e transcript.Entry) bool {
		return cmp.Or(e.Spend.Model, model) != model
	})
	if len(places) == 0 {
		places = append(places, reader{Feed: o.Feed}.entry(transcript.Spent, l))
	}
	n := min(max(total.requests, 1), mostParts)
	key := transcript.Key(l.id, l.timestamp, []byte(model))
	for i := range n {
		part := func(count int64) int64 { return (count + i) / n }
		entry := places[i*int64(len(places))/n]
		entry.Spend = transcript.Spend{
			Key: transcript.Mix(key, i), Model: model, StatedUSD: max(0, total.usd) / float64(n), Ungated: true,
			Usage: guard.Usage{
				Input: part(total.Input), Output: part(total.Output),
				CacheRead: part(total.CacheRead), CacheWrite: part(total.CacheWrite),
			},
		}
		o.Emit(entry)
	}
}

// endProcess gives what is known of the responses that no shutdown followed: their output.
func (o *oldUsage) endProcess() {
	for _, entry := range o.responses {
		if entry.Spend.Output > 0 {
			entry.Spend.Ungated = true
			entry.Spend.Unfinished = true
			o.Emit(entry)
		}
	}
	o.responses = nil
}
