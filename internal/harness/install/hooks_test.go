package install

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

const (
	binary = "/home/zoë's files/agent-guard"
	// usersHook has the guard's mark, but is not the guard's.
	usersHook = `{"type": "command", "command": "notify.sh # agent-guard"}`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hooksAt(path string) *Hooks {
	return &Hooks{
		Harness: "test",
		Path:    func() string { return path },
		Events:  []Event{{Name: "Before", Warning: SystemMessage}, {Name: "After"}},
	}
}

func hooksIn(t testing.TB, text string) *Hooks {
	path := filepath.Join(t.TempDir(), "hooks.json")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return hooksAt(path)
}

// set installs a binary or, given none, uninstalls. It returns the file's text.
func set(t *testing.T, h *Hooks, binary string, wantChange bool) string {
	t.Helper()
	act := h.Uninstall
	if binary != "" {
		act = func() (bool, error) { return h.Install(binary) }
	}
	if changed, err := act(); err != nil || changed != wantChange {
		t.Fatalf("changed: %v, error: %v", changed, err)
	}
	text, _ := h.read()
	return text
}

// guardsHook is the hook for the event After.
func guardsHook(binary string) string {
	return strings.TrimSpace(encode(hooksAt("").entries(binary)["After"].hook).String())
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for _, original := range []string{
		"{}", `{"z":1,"a":2}`, `{"hooks":{}}`, `{"hooks":{"Before":[]},"last":true}`,
		"\ufeff{\r\n\t\"theme\": \"dark\" // mine\r\n}\r\n",
		"// top\n{\n  \"hooks\": {\n    // \"After\": [],\n    \"Before\": [\n" +
			"      {\"command\": \"mine\"}, // kept\n    ],\n  },\n}\n",
		`{"hooks": {"After": [{"hooks": [` + usersHook + `]}]}}`,
		`{"hooks": {"After": [/* ` + guardsHook("/old") + ` */ {"hooks": [{"command": "mine"}]}]}}`,
	} {
		dir := t.TempDir()
		target := filepath.Join(dir, "dotfile")
		h := hooksAt(filepath.Join(dir, "settings.json"))
		must(t, os.WriteFile(target, []byte(original), 0o640))
		must(t, os.Symlink("dotfile", h.Path()))
		set(t, h, "/old/agent-guard", true)
		installed := set(t, h, binary, true)
		set(t, h, binary, false)
		standard, err := hujson.Standardize([]byte(strings.TrimPrefix(installed, bom)))
		must(t, err)
		added := strings.Count(installed, mark) - strings.Count(original, mark)
		if json.Valid([]byte(original)) && string(standard) != installed || added != 2 || h.Binary() != binary {
			t.Errorf("installed, calling %q:\n%s", h.Binary(), installed)
		}
		restored := set(t, h, "", true)
		info, _ := os.Stat(target)
		if to, _ := os.Readlink(h.Path()); restored != original || to != "dotfile" || info.Mode().Perm() != 0o640 {
			t.Errorf("%q became %q, with mode %v", original, restored, info.Mode())
		}
		set(t, h, "", false)
	}
}

func TestAFileThatHeldNothingStays(t *testing.T) {
	const versioned = "{\n  \"version\": 1\n}\n"
	for _, blank := range []string{"", versioned} {
		for _, original := range []string{"", "\n", " \r\n", bom, "{}", "{}\n", emptyObject, versioned} {
			h := hooksIn(t, original)
			h.Blank = blank
			set(t, h, "/old/agent-guard", true)
			if installed := set(t, h, binary, true); !json.Valid([]byte(strings.TrimPrefix(installed, bom))) {
				t.Errorf("%q became %q", original, installed)
			}
			if restored := set(t, h, "", true); restored != original || !exists(h.Path()) {
				t.Errorf("%q became %q; it exists: %v", original, restored, exists(h.Path()))
			}
		}
	}
}

func TestAFileThatTheGuardMadeIsRemoved(t *testing.T) {
	h := hooksAt(filepath.Join(t.TempDir(), "new", "hooks.json"))
	set(t, h, "", false)
	set(t, h, binary, true)
	set(t, h, "", true)
	if exists(h.Path()) {
		t.Error("it is still there")
	}
}

func TestWhatTheUserPutBesideTheGuardsHookStays(t *testing.T) {
	// OLD and NEW stand for the guard's hook before and after an upgrade, and MINE for the user's.
	for _, c := range []struct{ name, found, upgraded, left string }{
		{"after it", `{"hooks": [OLD,MINE]}`, `{"hooks": [NEW,MINE]}`, `{"hooks": [MINE]}`},
		{"before it", `{"hooks": [MINE, OLD]}`, `{"hooks": [MINE, NEW]}`, `{"hooks": [MINE]}`},
		{"a space before the comma", `{"hooks": [MINE ,OLD]}`, `{"hooks": [MINE ,NEW]}`, `{"hooks": [MINE ]}`},
		{
			"a matcher for everything", `{"matcher": "*", "hooks": [MINE,OLD]}`,
			`{"matcher": "*", "hooks": [MINE,NEW]}`, `{"matcher": "*", "hooks": [MINE]}`,
		},
		{
			"a narrower matcher", `{"matcher": "Bash", "hooks": [MINE,OLD]}`,
			`{"matcher": "Bash", "hooks": [MINE]},` + "\n      " + `{"hooks":[NEW]}`, `{"matcher": "Bash", "hooks": [MINE]}`,
		},
		{"a second copy", `{"hooks":[OLD]},{"hooks": [OLD,MINE]}`, `{"hooks":[NEW]},{"hooks": [MINE]}`, `{"hooks": [MINE]}`},
		{"a comment before it", `/* why */{"hooks":[OLD]}`, `/* why */{"hooks":[NEW]}`, `/* why */`},
		{"a comment in its group", `{"hooks":[OLD/*,MINE*/]}`, `/*,MINE*/{"hooks":[NEW]}`, `/*,MINE*/`},
	} {
		t.Run(c.name, func(t *testing.T) {
			names := strings.NewReplacer("OLD", guardsHook("/old"), "NEW", guardsHook(binary), "MINE", usersHook)
			file := func(list string) string { return `{"hooks": {"After": [` + names.Replace(list) + `]}}` }
			h := hooksIn(t, file(c.found))
			h.Events = h.Events[1:]
			if got := set(t, h, binary, true); got != file(c.upgraded) {
				t.Errorf("upgraded to %s", got)
			}
			set(t, h, binary, false)
			if got := set(t, h, "", true); got != file(c.left) {
				t.Errorf("uninstall left %s", got)
			}
		})
	}
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	for original, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "line 3", "[]": "does not hold an object", `{"hooks": {"Before": 1}}`: "not a list",
	} {
		h := hooksIn(t, original)
		_, err := h.Install(binary)
		if kept := set(t, h, "", false); err == nil || !strings.Contains(err.Error(), want) || kept != original {
			t.Errorf("%q: %v", original, err)
		}
	}
}

func TestUninstallSaysThatItCannotEditABrokenFile(t *testing.T) {
	_, err := hooksIn(t, `{"hooks": {"After": [`+guardsHook(binary)).Uninstall()
	if err == nil || !strings.Contains(err.Error(), "does not parse") {
		t.Errorf("the error is %v", err)
	}
}
