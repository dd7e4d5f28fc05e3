package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/claudecode"
)

func TestTheAdvisedSettingCompactsAtTheAdvisedSize(t *testing.T) {
	setting := strings.Split(claudecode.Harness.Thrift.CompactAt(120_000), "`")[1]
	for context, compactions := range map[int64]int{117_000: 0, 123_000: 1} {
		t.Run(fmt.Sprint(context), func(t *testing.T) {
			b := newBox(t, times(3, func(step int) drill.Reply {
				reply := drill.Do(drill.Shell("echo %s", drill.Word(step)))
				if step == 1 {
					return reply.At(context)
				}
				return reply
			}))
			b.headless("go", "--settings", "{"+setting+"}")
			equal(t, "compactions", b.tally().Requests-b.steps(false), compactions)
		})
	}
}
