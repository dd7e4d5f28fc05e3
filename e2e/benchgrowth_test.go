package e2e

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/job/shell"
)

// BenchmarkRepetitiveInput times outputs and commands that repeat one piece, at 20 kB and at 200 kB. The ratio is about
// 10 where the time is linear in the size, and about 100 where it is quadratic. The best of many runs counts.
func BenchmarkRepetitiveInput(b *testing.B) {
	// Only the larger size would meet a collection.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	hasher := fingerprint.New([]byte("key"))
	output := func(text string) { hasher.Text(text, time.Now()) }
	command := func(text string) { shell.Analyze(text) }
	for _, c := range []struct {
		name                    string
		read                    func(string)
		start, opening, closing string
	}{
		{"durations", output, "", "1.1s", ""},
		{"times", output, "", "Jan 02 10:00:00 ", ""},
		{"folders", command, "", "cd d && touch a && cd ..\n", ""},
		{"copies", command, "cp ", "a ", "d"},
		{"nested-blocks", command, "#\n", "{\na\n", "}\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			took := map[int][]time.Duration{}
			for range 21 {
				for _, size := range []int{20e3, 200e3} {
					n := size / len(c.opening+c.closing)
					text := c.start + strings.Repeat(c.opening, n) + strings.Repeat(c.closing, n)
					runtime.GC()
					began := time.Now()
					c.read(text)
					took[size] = append(took[size], time.Since(began))
				}
			}
			reportMS(b, "200kB", slices.Min(took[200e3]))
			b.ReportMetric(float64(slices.Min(took[200e3]))/float64(slices.Min(took[20e3])), "200kB/20kB")
		})
	}
}
