package bridge

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/config"
	"agent-guard/internal/engine"
	"agent-guard/internal/guard"
)

// queueBridge returns a bridge at which only AGENT_MAX holds agents back.
func queueBridge(t *testing.T) *Bridge {
	settings := func() *config.Config {
		return config.Resolve(config.Layer{Values: map[string]string{"ROLLING_MAX": "1000"}})
	}
	return &Bridge{Engine: engine.New(t.TempDir(), settings()), Settings: settings, Translate: func(*guard.Event) {}}
}

func agentGate(n int, slackMS int64) string {
	return fmt.Sprintf(`{"id":%d,"kind":"agent","session":"s","ticket":"t%[1]d","slack_ms":%d}`, n, slackMS)
}

// agentGates is the first gates of that many agents, in one piece.
func agentGates(count int) string {
	var text strings.Builder
	for n := range count {
		text.WriteString(agentGate(n, 0) + "\n")
	}
	return text.String()
}

func repliesTo(t *testing.T, b *Bridge, in io.Reader) (replies []Reply) {
	t.Helper()
	var output strings.Builder
	if err := b.Serve(in, &output); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(output.String()) {
		var reply Reply
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			t.Fatal(err)
		}
		replies = append(replies, reply)
	}
	return replies
}

func TestCrowdIsAdmittedExactlyAndOnlyThoseBehindGetSlack(t *testing.T) {
	replies := repliesTo(t, queueBridge(t), strings.NewReader(agentGates(500)+agentGates(500)))
	if len(replies) != 1000 {
		t.Fatalf("%d replies", len(replies))
	}
	for n, reply := range replies[500:] {
		isAllowed := reply.Action == guard.Allow
		if string(reply.ID) != fmt.Sprint(n) || isAllowed != (n < 4) || (reply.SlackMS > 0) != (n >= 8) {
			t.Errorf("agent %d: %+v", n, reply)
		}
	}
}

func TestPollsWithSlackShareATransactionAndKeepTheirOrder(t *testing.T) {
	b := queueBridge(t)
	repliesTo(t, b, strings.NewReader(agentGates(50)))
	// The engine reads the clock once in a transaction.
	transactions := 0
	b.Engine.Now = func() time.Time {
		transactions++
		return time.Now()
	}
	var input lines
	for n := 10; n < 50; n++ {
		input = append(input, func() string { return agentGate(n, slackLimitMS) })
	}
	input = append(input, func() string { return `{"id":50,"kind":"cancel","session":"s","ticket":"t49"}` })
	replies := repliesTo(t, b, &input)
	// Preparing an event reads it too.
	transactions -= len(replies)
	if transactions < 1 || transactions > 4 || len(replies) != 41 {
		t.Fatalf("%d transactions, %d replies", transactions, len(replies))
	}
	for i, reply := range replies {
		if string(reply.ID) != fmt.Sprint(10+i) {
			t.Errorf("reply %d has the id %s", i, reply.ID)
		}
	}
	if band := replies[40].Band; !strings.Contains(band, "45 queued") {
		t.Errorf("after the cancel: %s", band)
	}
}

// signal tells of each write.
type signal chan struct{}

func (s signal) Write(text []byte) (int, error) {
	s <- struct{}{}
	return len(text), nil
}

func TestPollIsAnsweredThoughNothingFollowsIt(t *testing.T) {
	answered := make(signal, 3)
	after := func(line string) func() string {
		return func() string {
			select {
			case <-answered:
			case <-time.After(time.Minute):
				t.Error("no reply")
			}
			return line
		}
	}
	input := lines{func() string { return agentGate(1, 0) }, after(agentGate(2, 50)), after(agentGate(3, 0)), after("")}
	if err := queueBridge(t).Serve(&input, answered); err != nil {
		t.Fatal(err)
	}
}

func TestFaultAtOneEventLetsNoOtherThrough(t *testing.T) {
	b := queueBridge(t)
	// Nothing that has passed Validate makes the core panic.
	b.Translate = func(e *guard.Event) {
		if e.Ticket == "t5" {
			e.Kind = "unknown"
		}
	}
	input := strings.Replace(agentGates(10), `"id":5,`, "", 1)
	for n, reply := range repliesTo(t, b, strings.NewReader(input)) {
		if (reply.Action == guard.Allow) != (n < 4) || reply.Unguarded != "" {
			t.Errorf("reply %d: %+v", n, reply)
		}
	}
}
