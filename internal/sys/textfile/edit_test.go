package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEditKeepsTheEncoding(t *testing.T) {
	for before, after := range map[string]string{
		"\ufeffa":           "\ufeffba",
		"caf\xe9":           "bcaf\xe9",
		"\xff\xfea\x00":     "\xff\xfeb\x00a\x00",
		"\xfe\xff\x00a":     "\xfe\xff\x00b\x00a",
		"\xff\xfe\x00\xd8a": "\xff\xfe\x00\xd8a",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Edit(path, 0o600, func(text string) (string, error) { return "b" + text, nil })
		if got, _ := os.ReadFile(path); string(got) != after || (err != nil) != (before == after) {
			t.Errorf("%q became %q, with the error %v", before, got, err)
		}
	}
}
