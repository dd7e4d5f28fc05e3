package fingerprint_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard/fingerprint"
)

func TestAnOutputThatOnlyGrowsByMoreOfTheSameKeepsItsOutline(t *testing.T) {
	outline := func(text string) uint32 { return fingerprint.New(nil).Text(text, time.Time{}).Outline }
	log := "starting the server\n"
	var first [2]uint32
	for i := 1; i <= 50; i++ {
		log += fmt.Sprintf("connection refused, retry %d\n", i)
		now := [2]uint32{outline(strings.TrimSpace(log)), outline("waiting" + strings.Repeat(".", i))}
		if i == 1 {
			first = now
		}
		if now != first {
			t.Fatalf("poll %d has a new outline", i)
		}
	}
	if outline(log+"connected") == first[0] {
		t.Error("a new line is not new")
	}
}
