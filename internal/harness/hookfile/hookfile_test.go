package hookfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

const binary = "/home/zoë's files/agent-guard"

func entries(binary string) map[string]any {
	entry := map[string]any{"command": Command(binary, "test", `{"message":"gone"}`)}
	return map[string]any{"Before": entry, "After": entry}
}

func set(t *testing.T, path string, entries map[string]any, wantChange bool) string {
	t.Helper()
	if changed, err := Set(path, entries); err != nil || changed != wantChange {
		t.Fatalf("changed: %v, error: %v", changed, err)
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for _, original := range []string{
		"{}", `{"z":1,"a":2}`, `{"hooks":{}}`, `{"hooks":{"Before":[]},"last":true}`,
		"\ufeff{\r\n\t\"theme\": \"dark\" // mine\r\n}\r\n",
		"// top\n{\n  \"hooks\": {\n    // \"After\": [],\n    \"Before\": [\n      {\"command\": \"mine\"}, // kept\n    ],\n  },\n}\n",
	} {
		dir := t.TempDir()
		target, link := filepath.Join(dir, "dotfile"), filepath.Join(dir, "settings.json")
		if os.WriteFile(target, []byte(original), 0o640) != nil || os.Symlink("dotfile", link) != nil {
			t.Fatal("set-up failed")
		}
		set(t, link, entries("/old/agent-guard"), true)
		installed := set(t, link, entries(binary), true)
		set(t, link, entries(binary), false)
		standard, err := hujson.Standardize([]byte(strings.TrimPrefix(installed, bom)))
		if err != nil || json.Valid([]byte(original)) && string(standard) != installed || strings.Count(installed, mark) != 2 || Binary(link) != binary {
			t.Errorf("installed, calling %q:\n%s", Binary(link), installed)
		}
		restored := set(t, link, nil, true)
		info, _ := os.Stat(target)
		if to, _ := os.Readlink(link); restored != original || to != "dotfile" || info.Mode().Perm() != 0o640 {
			t.Errorf("%q became %q, with mode %v", original, restored, info.Mode())
		}
		set(t, link, nil, false)
	}
}

func TestAFileThatTheGuardMadeIsRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "hooks.json")
	set(t, path, nil, false)
	set(t, path, entries(binary), true)
	set(t, path, nil, true)
	if _, err := os.Stat(path); err == nil {
		t.Error("it is still there")
	}
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	for original, want := range map[string]string{"{\n\"a\": 1\n\"b\": 2}": "line 3", "[]": "does not hold an object", `{"hooks": {"Before": 1}}`: "not a list"} {
		path := filepath.Join(t.TempDir(), "settings.json")
		_ = os.WriteFile(path, []byte(original), 0o600)
		_, err := Set(path, entries(binary))
		if kept, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(kept) != original {
			t.Errorf("%q: %v", original, err)
		}
	}
}
