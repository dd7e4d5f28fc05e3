package guard_test

import (
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/testkit/mangle"
)

func FuzzOrder(f *testing.F) {
	mangle.Seed(f, "allow agents 5", "pause 30", "allow context", "stop")
	f.Fuzz(func(t *testing.T, text string) {
		if order, err := guard.ParseOrder(strings.Fields(text), start); err == nil && !order.Until.IsZero() && order.Until.Before(start) {
			t.Errorf("%q ends at %s", text, order.Until)
		}
	})
}
