package e2e

import (
	"fmt"
	"testing"
)

// The first release queued a commit of all that a run had changed, to be made without hooks.
func TestCommitThatTheFirstReleaseQueuedKeepsToTheScopeAndTheHooks(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\nscope = 'src'")
	const run = "20270102T095218.482Z-bxhcxg"
	const row = `{"v":1,"id":"x","time":"2020-01-02T09:52:18Z",%s}` + "\n"
	rows := fmt.Sprintf(row+row+row, `"type":"start"`,
		`"type":"change","path":".env","how":"added","trespass":"outside the job's scope"`,
		`"type":"end","outcome":"out of scope","exit":121`)
	must(t, b.WriteFile("work/.git/agent-guard/n/runs/"+run+".jsonl", rows))
	// The paths are .env and src/a.
	must(t, b.WriteFile("work/.git/agent-guard/n/pending/"+run, fmt.Sprintf(`{"v":1,"time":"2020-01-02T09:52:19Z",
		"place":{"Root":%q,"CommonDir":%q},"paths":["LmVudg==","c3JjL2E="],"message":"Old","skip_hooks":true}`, b.Work, b.Work+"/.git")))
	b.sh(scanHook + "; echo SECRET=1 >.env; echo new >src/a; touch -d 2019-01-01 .env src/a")
	contains(t, b.exits(125, asJob("true")), "job check n --reviewed")
	b.exits(0, "agent-guard job check --reviewed")
	equal(t, "committed, left and scanned", b.sh("git show HEAD:src/a; git status --porcelain; cat ~/scanned"), "new\n?? .env\n\n\n")
}
