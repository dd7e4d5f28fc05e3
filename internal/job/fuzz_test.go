package job

import (
	"testing"

	"agent-guard/internal/testkit/mangle"
)

func FuzzCapAndSpan(f *testing.F) {
	mangle.Seed(f, "3/day", "10/24h", "1/7d", "2h30m", "7d")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseCap(text); err == nil && c.Span <= 0 && c.Period == "" {
			t.Errorf("%q is a cap without a period", text)
		}
		if span, err := parseSpan(text); err == nil && span < 0 {
			t.Errorf("%q is %s", text, span)
		}
	})
}
