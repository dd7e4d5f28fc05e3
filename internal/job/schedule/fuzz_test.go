package schedule

import (
	"testing"

	"agent-guard/internal/testkit/mangle"
)

func FuzzExpression(f *testing.F) {
	mangle.Seed(f, "30 3 * * *", "*/15 9-17 1,15 jan-jun mon-fri", "@daily", "0 0 29 2 7")
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := parse(text); err == nil && e.interval() <= 0 {
			t.Errorf("%q recurs after %s", text, e.interval())
		}
	})
}
