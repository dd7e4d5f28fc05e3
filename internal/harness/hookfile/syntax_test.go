package hookfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLiberty(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": [1]\r\n}": "", bom + "{}": "a byte order mark", `{"a": {"b": 1,}}`: "a comma before a }",
		`{"a": [1, ]}`: "a comma before a ]", "{\"a\": 1 // mine\n}": "a comment",
	} {
		path := filepath.Join(t.TempDir(), "hooks.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Liberty(path, false); got != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
}
