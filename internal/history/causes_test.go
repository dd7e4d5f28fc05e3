package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
)

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: %v, want %s", what, got, want)
	}
}

// aMonday is when the histories of these tests begin.
var aMonday = time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)

// A million tokens cost $4 as input on this model, $5 or $8 to cache, $0.20 to read and $20 as output.
const anOpus = "claude-opus-5-5"

// logOf begins a main loop's log.
func logOf(harness, session string) *Log {
	return &Log{File: transcript.File{Harness: harness, Session: session}, windows: map[int32][]guard.Window{}}
}

// spend adds a request, so long after aMonday.
func (l *Log) spend(after time.Duration, model string, usage guard.Usage) *Request {
	key := transcript.Mix(transcript.Key([]byte(l.Session), []byte(l.Agent)), int64(len(l.requests)))
	spend := transcript.Spend{Key: key, Model: model, Usage: usage}
	l.requests = append(l.requests, Request{Spend: spend, At: aMonday.Add(after).UnixMilli()})
	l.isCopy = append(l.isCopy, false)
	return &l.requests[len(l.requests)-1]
}

// pay adds a request that cost this much.
func (l *Log) pay(after time.Duration, usd float64) {
	l.spend(after, anOpus, guard.Usage{Output: int64(usd * 50_000)})
}

func historyOf(logs ...*Log) *History {
	h := &History{logs: logs}
	h.collectSpends()
	h.markRewrites()
	h.priceSpends(nil)
	h.LockOuts = h.lockOuts()
	return h
}

func TestWhatCountsAsARewrite(t *testing.T) {
	short := guard.Usage{CacheRead: 79_000, CacheWrite: 1000}
	hour := guard.Usage{CacheRead: 79_000, CacheWrite: 1000, CacheWriteHour: 1000}
	again := guard.Usage{CacheRead: 15_000, CacheWrite: 66_000}
	uncached := guard.Usage{Input: 81_000}
	for name, c := range map[string]struct {
		model       string
		first, next guard.Usage
		rest        time.Duration
		want        Rewrite
	}{
		"after 5 minutes":             {anOpus, short, again, 6 * time.Minute, ColdResume},
		"within 5 minutes":            {anOpus, short, again, 4 * time.Minute, OtherRewrite},
		"within an hour's cache":      {anOpus, hour, again, 50 * time.Minute, OtherRewrite},
		"after an hour's cache":       {anOpus, hour, again, 61 * time.Minute, ColdResume},
		"a rest that the cache lived": {anOpus, short, short, time.Hour, NoRewrite},
		"a huge result":               {anOpus, short, guard.Usage{CacheRead: 80_000, CacheWrite: 150_000}, time.Hour, NoRewrite},
		"a compaction":                {anOpus, short, guard.Usage{CacheWrite: 30_000}, time.Hour, NoRewrite},
		"Claude with no cache":        {anOpus, short, uncached, time.Minute, OtherRewrite},
		"another's miss by chance":    {"gpt-5.4", uncached, uncached, time.Minute, NoRewrite},
		"another's miss after a rest": {"gpt-5.4", uncached, uncached, time.Hour, ColdResume},
	} {
		log := logOf("h", "s")
		log.spend(0, c.model, c.first)
		log.spend(c.rest, c.model, c.next)
		h := historyOf(log)
		expect(t, name+", the first", h.Spends[0].Rewrite, fmt.Sprint(NoRewrite))
		expect(t, name, h.Spends[1].Rewrite, fmt.Sprint(c.want))
	}
}

func TestCausesOfAForkWithAnAgent(t *testing.T) {
	original, fork, agent := logOf("h", "a"), logOf("h", "b"), logOf("h", "b")
	agent.Agent = "x"
	first := *original.spend(0, anOpus, guard.Usage{CacheWrite: 200_000})
	*fork.spend(0, "", guard.Usage{}) = first
	// The harness charged twice the list price.
	fork.spend(time.Hour, anOpus, guard.Usage{CacheWrite: 300_000, Output: 50_000}).StatedUSD = 5
	quoted := *agent.spend(2*time.Hour, anOpus, guard.Usage{CacheRead: 50_000, Searches: 2})
	quoted.Relayed = true
	*fork.spend(0, "", guard.Usage{}) = quoted

	h := historyOf(original, fork, agent)
	var got []string
	for _, way := range h.Causes(h.Spends).Ways() {
		for _, part := range way.Parts {
			if part.USD > 0 {
				got = append(got, fmt.Sprintf("%s %.2f;", part.Name, part.USD))
			}
		}
	}
	expect(t, "parts", got, "[cache reads 0.01; cache writes 4.00; output 2.00; web searches 0.02; "+
		"0-50k 0.03; 100-200k 1.00; 200-400k 5.00; main loops 6.00; agents 0.03; cold resumes 3.00; the rest 3.03;]")
	var loops []string
	for spends := range h.Conversations() {
		loops = append(loops, fmt.Sprint(spends[0].Log.Session, spends[0].Log.Agent, len(spends)))
	}
	expect(t, "conversations", loops, "[a1 b1 bx1]")
}

// randomLog has every kind of request, price, reading and lock-out.
func randomLog(r *rand.Rand) *Log {
	oneIn := func(n int) bool { return r.IntN(n) == 0 }
	some := func(most int64) int64 { return r.Int64N(most) * r.Int64N(2) }
	log := logOf(fmt.Sprint("harness", r.IntN(2)), fmt.Sprint("session", r.IntN(8)))
	log.Agent = []string{"", "a", "b"}[r.IntN(3)]
	log.Helper = oneIn(10)
	log.Billing = []guard.Billing{"", guard.OnPlan, guard.Metered}[r.IntN(3)]
	if oneIn(4) {
		log.Bills = []transcript.Bill{{Model: anOpus, At: math.MaxInt64 / 2, Usage: guard.Usage{Output: 1e6}, USD: 13}}
	}
	after := time.Duration(r.Int64N(int64(3 * week)))
	for i := range r.Int32N(60) {
		after += time.Duration(r.ExpFloat64() * float64(20*time.Minute))
		usage := guard.Usage{Input: some(90_000), Output: some(9000), CacheWrite: some(300_000), CacheRead: some(500_000)}
		usage.CacheWriteHour, usage.Searches, usage.Fast = some(usage.CacheWrite+1), some(3), oneIn(9)
		request := log.spend(after, []string{anOpus, "claude-haiku-5-5", "claude-opus-9", "gpt-5.4", "own"}[r.IntN(5)], usage)
		request.Extra, request.Relayed, request.OnTheSide, request.SideKey = oneIn(9), oneIn(9), oneIn(9), r.Uint64()
		request.StatedUSD = float64(some(3)) / 300
		reset := aMonday.Add(after + time.Duration(r.Int64N(int64(shortWindow))))
		kind := []string{guard.FiveHour, guard.Weekly}[r.IntN(2)]
		if oneIn(5) {
			log.windows[i] = []guard.Window{{Kind: kind, Percent: float64(some(100)), ResetsAt: reset}}
		}
		if oneIn(30) {
			log.lockOuts = append(log.lockOuts, LockOut{At: aMonday.Add(after), Window: kind, ResetsAt: reset})
		}
	}
	return log
}

func addsUp(t *testing.T, what string, parts []Part, whole Totals) {
	t.Helper()
	var sum Part
	for _, part := range parts {
		sum.add(part.USD, part.Tokens, part.Requests)
		if part.USD < -1e-9 {
			t.Errorf("%s: a part of $%f", what, part.USD)
		}
	}
	tokens := whole.Input + whole.Output + whole.CacheWrite + whole.CacheRead
	isClose := math.Abs(sum.USD-whole.USD) < 1e-6
	if !isClose || sum.Tokens != tokens || sum.Requests != whole.Requests && sum.Requests != 0 {
		t.Errorf("%s: the parts make %+v, of %+v", what, sum, whole)
	}
}

func TestThePartsAddUpToTheTotals(t *testing.T) {
	rewrites := 0.0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var logs []*Log
		for range r.IntN(12) {
			logs = append(logs, randomLog(r))
		}
		h := historyOf(logs...)
		whole, causes := Sum(h.Spends), h.Causes(h.Spends)
		rewrites += min(causes.Cache.ColdResumes.USD, causes.Cache.OtherRewrites.USD)
		for _, way := range causes.Ways() {
			var parts []Part
			for _, part := range way.Parts {
				parts = append(parts, part.Part)
			}
			addsUp(t, fmt.Sprint("seed ", seed, ", ", way.Name), parts, whole)
		}
		for _, by := range Groupings {
			var parts []Part
			for _, g := range h.Groups(by, time.UTC) {
				parts = append(parts, Part{g.USD, g.Input + g.Output + g.CacheWrite + g.CacheRead, g.Requests})
			}
			addsUp(t, fmt.Sprint("seed ", seed, ", by ", by), parts, whole)
		}
	}
	if rewrites == 0 {
		t.Error("no history had rewrites of both kinds")
	}
}

func TestWorkWithNoPriceDoesNotMakeOrdinaryWorkABurst(t *testing.T) {
	log := logOf("h", "s")
	for hour := range time.Duration(40) {
		if hour < 10 {
			log.pay(hour*time.Hour, 3)
			continue
		}
		// A local model does the work, and a priced one writes its titles.
		log.spend(hour*time.Hour, "own", guard.Usage{Input: 90_000})
		log.pay(hour*time.Hour, 0.01)
	}
	log.pay(50*time.Hour, 20)
	bursts := historyOf(log).Bursts()
	if len(bursts) != 1 || bursts[0].USD != 20 {
		t.Errorf("bursts: %v, want the one of $20", bursts)
	}
}
