package tools

import (
	"encoding/json"
	"reflect"
	"testing"

	"agent-guard/internal/guard"
)

func TestCallsAreDescribedFromTheTable(t *testing.T) {
	table := Table{
		{Name: "shell", Shell: "command", Dir: "in"},
		{Name: "edit", File: "path", Label: "why", Unless: func(input []byte) bool { return string(input) == "{}" }},
		{Name: "patch", Patch: []string{"input", "patch"}},
		{Name: "cron", Schedules: true},
		{Name: "agent", StartsAgent: true},
	}
	patch, _ := json.Marshal("*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: text\n" +
		"  *** Update File:c\n*** Move to: d\n*** Delete File: e")
	patched := guard.Event{Dir: "/work", Writes: []string{"a b", "c", "d", "e"}}
	for _, c := range []struct {
		tool, input string
		want        guard.Event
	}{
		{"shell", `{"command":"ls"}`, guard.Event{Dir: "/work", Shell: "ls"}},
		{"shell", `{"command":"ls","in":"lib"}`, guard.Event{Dir: "/work/lib", Shell: "ls"}},
		{"shell", `{"command":"ls","in":"/tmp"}`, guard.Event{Dir: "/tmp", Shell: "ls"}},
		{"edit", `{"path":"a"}`, guard.Event{Dir: "/work", Label: "why", Writes: []string{"a"}}},
		{"edit", `{}`, guard.Event{Dir: "/work", Label: "why"}},
		{"patch", `{"patch":` + string(patch) + `}`, patched},
		{"patch", string(patch), patched},
		{"cron", `{}`, guard.Event{Dir: "/work", Schedules: true}},
		{"agent", `{}`, guard.Event{Dir: "/work", StartsAgent: true}},
		{"other", `{"command":"ls"}`, guard.Event{Dir: "/work"}},
	} {
		got := guard.Event{Kind: guard.ToolGate, Tool: c.tool, Input: []byte(c.input), Dir: "/work"}
		table.Translate(&got)
		c.want.Kind, c.want.Tool, c.want.Input = got.Kind, got.Tool, got.Input
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %s: %+v", c.tool, c.input, got)
		}
	}
}

func TestAPromptWithoutAnOriginIsAPersonsOnlyIfOneIsThere(t *testing.T) {
	for want, prompt := range map[guard.Origin]guard.Event{
		guard.FromPerson:   {Attended: true},
		guard.FromHeadless: {},
		guard.FromSchedule: {Attended: true, Origin: guard.FromSchedule},
	} {
		prompt.Kind = guard.PromptGate
		Table{}.Translate(&prompt)
		if prompt.Origin != want {
			t.Errorf("got %s, want %s", prompt.Origin, want)
		}
	}
}
