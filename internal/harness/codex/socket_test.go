package codex

import (
	"os"
	"path/filepath"
	"testing"

	"agent-guard/internal/guard"
	"agent-guard/internal/sys/proc"
)

func TestHookReachesTheLatestServerOfItsProcess(t *testing.T) {
	// A socket's address must be short, and the name of t.TempDir is not.
	state, err := os.MkdirTemp("", "") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(state) })
	t.Setenv("XDG_STATE_HOME", state)
	codex := proc.Info{Process: guard.Process{PID: 100}}
	if _, err := askOverSocket(codex, dialog{}); err == nil || hasDialogSocket(codex.PID) {
		t.Fatal("a server was found before one listened")
	}
	latest := make(chan pendingDialog)
	for _, asked := range []chan pendingDialog{nil, latest} {
		if err := listenForHooks(codex.PID, asked); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(dialogSocket(7), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := listenForHooks(200, nil); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(state + "/agent-guard/dialogs/*"); len(left) != 2 || hasDialogSocket(7) {
		t.Errorf("the sockets are %v, want those of 100 and 200", left)
	}

	go func() {
		d := <-latest
		d.answer(guard.Choice(d.Question.Text))
	}()
	choice, err := askOverSocket(codex, dialog{Question: guard.Question{Text: "yes"}})
	if choice != guard.Yes || err != nil {
		t.Errorf("got %q and %v", choice, err)
	}
}
