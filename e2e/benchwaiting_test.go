package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/transport/bridge"
)

// crowd is the agents of one workflow at one bridge. Each waits as in the shim: it sleeps in a process of its own,
// and sends its event again without regard to the others.
type crowd struct {
	bridge *piped
	// pending maps an id to the channel that awaits its reply.
	pending sync.Map
	lastID  atomic.Int64
	// waiting counts the agents whose last reply named the rule that is to hold them.
	waiting    atomic.Int64
	sleeps     atomic.Int64
	sleepersNS atomic.Int64
	questions  chan string
	admitted   chan string
}

func newCrowd(b *testing.B, size int) *crowd {
	home := b.TempDir()
	// Only the queue is to hold an unattended agent, however many there are.
	settings := "rolling_max = 1000\n"
	path := filepath.Join(home, ".config", "agent-guard", "config.toml")
	must(b, os.MkdirAll(filepath.Dir(path), 0o700))
	must(b, os.WriteFile(path, []byte(settings), 0o600))
	c := &crowd{
		bridge:    pipeTo(b, home, binary, "bridge", "claude-code"),
		questions: make(chan string, size),
		admitted:  make(chan string, size),
	}
	go func() {
		for decoder := json.NewDecoder(c.bridge.out); ; {
			var reply bridge.Reply
			if decoder.Decode(&reply) != nil {
				return
			}
			if waiter, ok := c.pending.LoadAndDelete(string(reply.ID)); ok {
				waiter.(chan bridge.Reply) <- reply
			}
		}
	}()
	return c
}

// ask sends an event's fields. Its reply is empty if the context ends first.
func (c *crowd) ask(ctx context.Context, fields string) bridge.Reply {
	id := strconv.FormatInt(c.lastID.Add(1), 10)
	replies := make(chan bridge.Reply, 1)
	c.pending.Store(id, replies)
	_, _ = fmt.Fprintf(c.bridge.in, `{"id":%s,"session":"s",%s}`+"\n", id, fields)
	select {
	case reply := <-replies:
		return reply
	case <-ctx.Done():
		return bridge.Reply{}
	}
}

// wait takes one agent through its gate.
func (c *crowd) wait(ctx context.Context, ticket, rule string, attended bool) {
	const gate = `"kind":"agent","ticket":%q,"attended":%t,"workflow":true,"model":"claude-opus-5-6","slack_ms":%d`
	var reply bridge.Reply
	var counted sync.Once
	for {
		reply = c.ask(ctx, fmt.Sprintf(gate, ticket, attended, reply.SlackMS))
		if reply.Action == guard.Allow {
			c.admitted <- ticket
		}
		if reply.Sleep == nil {
			return
		}
		if reply.Question != nil {
			c.questions <- ticket
		}
		if len(reply.Reasons) > 0 && reply.Reasons[0].Rule == rule {
			counted.Do(func() { c.waiting.Add(1) })
		}
		sleeper := exec.CommandContext(ctx, binary, reply.Sleep...)
		sleeper.Env = c.bridge.Env
		if sleeper.Run() != nil {
			return
		}
		c.sleeps.Add(1)
		c.sleepersNS.Add(int64(sleeper.ProcessState.UserTime() + sleeper.ProcessState.SystemTime()))
	}
}

// cpu is the time for which a program's threads have run.
func (p *piped) cpu() (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Process.Pid))
	must(p.t, err)
	for _, path := range threads {
		figures, err := os.ReadFile(path)
		must(p.t, err)
		ns, err := strconv.ParseInt(strings.Fields(string(figures))[0], 10, 64)
		must(p.t, err)
		total += time.Duration(ns)
	}
	return total
}

// hindrance is one way in which agents come to wait.
type hindrance struct {
	name, rule string
	attended   bool
	// percent is how full the plan's window is, and passing how many agents are admitted all the same.
	percent, passing int
	// release returns the event that lets the first waiting agent go on.
	release func(*crowd) string
}

var hindrances = []hindrance{
	{name: "queued", rule: "concurrency", percent: 1, passing: 4, release: func(c *crowd) string {
		return fmt.Sprintf(`"kind":"started","ticket":%q`, <-c.admitted)
	}},
	{name: "parked", rule: "plan-full", percent: 99, release: func(*crowd) string {
		return `"kind":"command","text":"allow","attended":true,"origin":"composer"`
	}},
	{name: "asked", rule: "concurrency", percent: 1, attended: true, release: func(c *crowd) string {
		return fmt.Sprintf(`"kind":"answer","attended":true,"choice":"yes","ticket":%q`, <-c.questions)
	}},
}

// waitingCost is the CPU time for one agent and one second, and how soon an agent goes on once it may.
type waitingCost struct {
	bridge, sleepers, wakeUp time.Duration
	// poll is the bridge's time for each poll. A machine that cannot keep up makes fewer, and so lowers the others.
	poll time.Duration
}

func (h hindrance) measure(b *testing.B, size int) waitingCost {
	const span = 16 * time.Second
	ctx, cancel := context.WithTimeout(b.Context(), timeout)
	var agents sync.WaitGroup
	defer agents.Wait()
	defer cancel()
	c := newCrowd(b, size+h.passing)
	const response = `"kind":"response","attended":%t,"usage":{"input":1},"windows":[{"kind":"five_hour","percent":%d,"resets_at":%q}]`
	c.ask(ctx, fmt.Sprintf(response, h.attended, h.percent, time.Now().Add(5*time.Minute).Format(time.RFC3339)))
	for i := range size + h.passing {
		agents.Go(func() { c.wait(ctx, fmt.Sprint("t", i), h.rule, h.attended) })
		// A harness brings its agents one by one.
		time.Sleep(5 * time.Millisecond)
	}
	for c.waiting.Load() < int64(size) || c.sleeps.Load() < int64(size) {
		if ctx.Err() != nil {
			b.Fatalf("%d of %d agents wait by the rule %s", c.waiting.Load(), size, h.rule)
		}
		time.Sleep(100 * time.Millisecond)
	}
	bridgeBefore := c.bridge.cpu()
	sleepersBefore := c.sleepersNS.Load()
	sleepsBefore := c.sleeps.Load()
	time.Sleep(span)
	inBridge := c.bridge.cpu() - bridgeBefore
	shares := time.Duration(size) * (span / time.Second)
	cost := waitingCost{
		bridge:   inBridge / shares,
		poll:     inBridge / time.Duration(c.sleeps.Load()-sleepsBefore),
		sleepers: time.Duration(c.sleepersNS.Load()-sleepersBefore) / shares,
	}
	equal(b, "agents admitted", len(c.admitted), h.passing)
	release := h.release(c)
	for len(c.admitted) > 0 {
		<-c.admitted
	}
	began := time.Now()
	c.ask(ctx, release)
	select {
	case <-c.admitted:
	case <-ctx.Done():
		b.Fatal("no agent went on")
	}
	cost.wakeUp = time.Since(began)
	return cost
}

// BenchmarkWaiting takes the CPU time that a waiting agent costs each second, among 50 and among 500.
func BenchmarkWaiting(b *testing.B) {
	for _, h := range hindrances {
		b.Run(h.name, func(b *testing.B) {
			few := h.measure(b, 50)
			many := h.measure(b, 500)
			for size, cost := range map[string]waitingCost{"50": few, "500": many} {
				reportMS(b, size+"-bridge-cpu", cost.bridge)
				reportMS(b, size+"-sleeper-cpu", cost.sleepers)
				reportMS(b, size+"-wake-up", cost.wakeUp)
			}
			b.ReportMetric(float64(many.poll)/float64(few.poll), "500/50-poll-cpu")
			b.ReportMetric(float64(many.bridge)/float64(few.bridge), "500/50-bridge-cpu")
			b.ReportMetric(float64(many.bridge+many.sleepers)/float64(few.bridge+few.sleepers), "500/50-cpu")
		})
	}
}
