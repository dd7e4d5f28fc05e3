package hookfile

import (
	"os"
	"path/filepath"
	"testing"

	"agent-guard/internal/testkit/mangle"
)

func FuzzSet(f *testing.F) {
	mangle.Seed(f, "{\n  // mine\n  \"model\": \"x\",\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}\n}\n", `{"hooks":{"Other":[]}}`)
	entries := map[string]any{"Stop": map[string]any{"command": Command("/bin/agent-guard", "codex", "")}}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "hooks.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Set(path, entries)
		if after, _ := os.ReadFile(path); err != nil && string(after) != text {
			t.Errorf("%q was refused, yet changed to %q", text, after)
		} else if holds, _ := Holds(path, entries); holds != (err == nil) {
			t.Errorf("%q became %q, with the error %v", text, after, err)
		}
	})
}
