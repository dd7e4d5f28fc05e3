package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/engine/journal"
	"agent-guard/internal/guard"
)

// Each benchmark takes its own samples, beside its baseline, and reports medians. Run them with -benchtime 1x.

func quantile(samples []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)-1))]
}

func median(samples []time.Duration) time.Duration { return quantile(samples, 0.5) }

func reportMS(b *testing.B, name string, d time.Duration) {
	b.ReportMetric(float64(d)/float64(time.Millisecond), name+"-ms")
	b.ReportMetric(0, "ns/op")
}

// piped is a program that answers each line with a line.
type piped struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	t   testing.TB
}

func pipeTo(t testing.TB, home, program string, args ...string) *piped {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Dir = []string{"HOME=" + home, "AGENT_GUARD_BUDGET_USD=0", "AGENT_GUARD_DAILY_USD=0"}, home
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &piped{cmd, in, bufio.NewReaderSize(out, 1<<20), t}
}

func (p *piped) exchange(line string) (reply string, took time.Duration) {
	began := time.Now()
	_, err := io.WriteString(p.in, line+"\n")
	must(p.t, err)
	reply, err = p.out.ReadString('\n')
	must(p.t, err)
	return reply, time.Since(began)
}

// spelled is a number in words. Steps that differ only in digits would be slowed as drift.
func spelled(n int) string {
	name := strings.Fields("zero one two three four five six seven eight nine")[n%10]
	if n < 10 {
		return name
	}
	return spelled(n/10) + " " + name
}

// step sends the four events of one tool step, and returns how long each took.
func (p *piped) step(session string, n int, output string) (took []time.Duration) {
	text, _ := json.Marshal(output + spelled(n))
	for _, event := range []string{
		fmt.Sprintf(`"kind":"request","ticket":"r%d","model":"claude-opus-5-6"`, n),
		`"kind":"response","model":"claude-opus-5-6","usage":{"input":5,"output":200,"cache_write":1000,"cache_read":90000}`,
		fmt.Sprintf(`"kind":"tool","ticket":"t%d","tool":"Bash","input":{"command":"go test ./pkg%[1]d","description":"Test"}`, n),
		fmt.Sprintf(`"kind":"result","ticket":"t%d","text":%s`, n, text),
	} {
		reply, d := p.exchange(fmt.Sprintf(`{"id":1,"session":%q,%s}`, session, event))
		if p.Path == binary && (!strings.HasPrefix(reply, `{"id":1,"action":"allow"`) || strings.Contains(reply, "unguarded")) {
			p.t.Fatal(reply)
		}
		took = append(took, d)
	}
	return took
}

func (p *piped) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(p.t, err)
	kB, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kB / 1024
}

func fillJournal(t testing.TB, state string) {
	j := journal.Journal{Dir: filepath.Join(state, "journal")}
	for day := range 90 {
		row := guard.Record{Time: time.Now().AddDate(0, 0, -day), Harness: "claude-code", Session: "0a1b2c3d", What: "refuse", Rule: "starts", Refusal: 1}
		must(t, j.Append(slices.Repeat([]guard.Record{row}, 1000)))
	}
}

func sampleOutput(size int) string {
	const line = "ok  \texample/pkg\t0.012s\tcoverage: 81.5% of statements in parser.go:120\n"
	return strings.Repeat(line, size/len(line))
}

// BenchmarkBridge times a decision over the pipe, store included, beside `cat` over the same pipe.
func BenchmarkBridge(b *testing.B) {
	for _, c := range []struct {
		name                    string
		sessions, steps, output int
	}{{"alone", 0, 10_000, 1 << 10}, {"100-sessions-90-days", 100, 10_000, 1 << 10}, {"30kB-outputs", 0, 1000, 30 << 10}} {
		b.Run(c.name, func(b *testing.B) {
			home := b.TempDir()
			state := filepath.Join(home, ".local", "state", "agent-guard")
			if c.sessions > 0 {
				fillJournal(b, state)
				others := pipeTo(b, home, binary, "bridge", "claude-code")
				for i := range c.sessions * 100 {
					others.step(fmt.Sprint("other", i%c.sessions), i, "")
				}
			}
			bridge, cat := pipeTo(b, home, binary, "bridge", "claude-code"), pipeTo(b, home, "cat")
			var ours, floor []time.Duration
			var sizes []int64
			for n := range c.steps {
				ours, floor = append(ours, bridge.step("timed", n, sampleOutput(c.output))...), append(floor, cat.step("timed", n, sampleOutput(c.output))...)
				if n == c.steps/10 || n == c.steps-1 {
					info, err := os.Stat(filepath.Join(state, "state.db"))
					must(b, err)
					sizes = append(sizes, info.Size())
				}
			}
			tenth := len(ours) / 10
			reportMS(b, "median", median(ours))
			reportMS(b, "p99", quantile(ours, 0.99))
			reportMS(b, "cat", median(floor))
			b.ReportMetric(float64(median(ours[9*tenth:]))/float64(median(ours[tenth:2*tenth])), "late/early-time")
			b.ReportMetric(float64(sizes[1])/float64(sizes[0]), "late/early-state")
			b.ReportMetric(bridge.peakMiB(), "peak-MiB")
		})
	}
}

// cost is what one run of a program took.
type cost struct {
	wall, cpu time.Duration
	miB       float64
}

// measure runs the commands in turn, several times, and returns each one's run with the median time.
func measure(b *testing.B, env []string, commands map[string][]string) map[string]cost {
	const rounds = 7
	runs := map[string][]cost{}
	for range rounds {
		for name, command := range commands {
			cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
			cmd.Env = env
			began := time.Now()
			must(b, cmd.Run())
			cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			runs[name] = append(runs[name], cost{wall: time.Since(began), cpu: cpu})
		}
	}
	medians := map[string]cost{}
	for name, costs := range runs {
		slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
		middle := costs[rounds/2]
		middle.miB = peakMiB(b, env, commands[name])
		medians[name] = middle
	}
	return medians
}

// peakMiB reads a command's peak through time(1): the kernel's figure here would include this process.
func peakMiB(b *testing.B, env, command []string) float64 {
	cmd := exec.CommandContext(b.Context(), tool(b, "time"), append([]string{"-f", "%M"}, command...)...)
	var peak strings.Builder
	cmd.Env, cmd.Stderr = env, &peak
	must(b, cmd.Run())
	kB, _ := strconv.ParseFloat(strings.TrimSpace(peak.String()), 64)
	return kB / 1024
}

// BenchmarkHistory times usage and replay beside cat and ccusage. CORPUS names a folder to use as the large corpus.
func BenchmarkHistory(b *testing.B) {
	for _, size := range []int{100e6, 1e9} {
		b.Run(fmt.Sprintf("%dMB", size/1e6), func(b *testing.B) {
			dir := os.Getenv("CORPUS")
			if dir == "" || size < 1e9 {
				dir = b.TempDir()
				writeCorpus(b, dir, 1, size, false)
			}
			env := []string{"HOME=" + b.TempDir(), "CLAUDE_CONFIG_DIR=" + dir, "PATH=/usr/bin:/bin"}
			costs := measure(b, env, map[string][]string{
				"cat":   {"find", dir, "-name", "*.jsonl", "-exec", "cat", "{}", "+"},
				"usage": {binary, "usage", "--json"}, "replay": {binary, "replay", "--json"},
				"ccusage": {tool(b, "ccusage"), "daily", "--json", "--offline"},
			})
			for name, c := range costs {
				reportMS(b, name+"-wall", c.wall)
				reportMS(b, name+"-cpu", c.cpu)
				b.ReportMetric(c.miB, name+"-MiB")
			}
			b.ReportMetric(float64(costs["ccusage"].wall)/float64(costs["usage"].wall), "ccusage/usage-wall")
			b.ReportMetric(float64(costs["ccusage"].cpu)/float64(costs["usage"].cpu), "ccusage/usage-cpu")
			b.ReportMetric(float64(costs["replay"].wall)/float64(costs["usage"].wall), "replay/usage-wall")
		})
	}
}
