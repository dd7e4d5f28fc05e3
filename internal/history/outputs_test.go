package history

import (
	"fmt"
	"strings"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/transcript"
)

func TestOutputsOfLikeCallsGetTheirLiveFingerprints(t *testing.T) {
	hasher := fingerprint.New(nil)
	b := newStepBuilder(&digester{&harness.Harness{Translate: func(*guard.Event) {}}, &transcript.Feed{}, hasher})
	at := aMonday.UnixMilli()
	output := func(i int) string { return strings.Repeat("a line\n", 100) + fmt.Sprintf("try %d took 1.%ds", i, i) }
	for i, input := range []string{`{"page":1}`, `{"other":"call"}`, `{"page":2}`} {
		call := transcript.Call{ID: fmt.Sprint("call", i), Tool: "Fetch", Input: []byte(input)}
		b.take(&transcript.Entry{Kind: transcript.Responding, At: at})
		b.take(&transcript.Entry{Kind: transcript.Called, At: at, Call: call})
		b.take(&transcript.Entry{Kind: transcript.Returned, At: at, Call: call, Text: output(i)})
		// Its request goes before the call, and moves the result on.
		b.addResponse(&transcript.Entry{At: at}, i)
	}
	var isLive []bool
	for _, s := range b.finish() {
		if s.kind == resultStep {
			live := hasher.Text(output(len(isLive)), aMonday)
			isLive = append(isLive, live == fingerprint.Pair{Exact: s.fingerprint, Outline: s.outline})
		}
	}
	expect(t, "fingerprinted as live", isLive, "[true false true]")
}
