package kilo

import (
	"strings"
	"testing"

	"agent-guard/internal/guard"
)

func TestItsOwnToolsAndOpencodesAreKnown(t *testing.T) {
	for _, tool := range []string{"bash", "background_process"} {
		e := guard.Event{Kind: guard.ToolGate, Tool: tool, Dir: "/work", Input: []byte(`{"command":"ls","workdir":"src"}`)}
		translate(&e)
		if e.Shell != "ls" || e.Dir != "/work/src" {
			t.Errorf("%s runs %q in %s", tool, e.Shell, e.Dir)
		}
	}
}

func TestAJobMayRunOnlyItsTests(t *testing.T) {
	for allowed, want := range map[string]string{
		"":          "kilo run go",
		"make test": `env KILO_PERMISSION={"bash":{"make test *":"allow"}} kilo run go`,
	} {
		if got := strings.Join(jobCommand("go", allowed), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
