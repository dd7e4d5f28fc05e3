package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// pluginIn is a version of a plugin that has these sources of its own, and one that is shared.
func pluginIn(root string, sources ...string) *Plugin {
	own := fstest.MapFS{}
	for _, name := range sources {
		own["src/"+name] = &fstest.MapFile{Data: []byte(name)}
	}
	shared := fstest.MapFS{"link.ts": {}}
	return &Plugin{
		Noun:      "plugin",
		Dir:       func() string { return filepath.Join(root, "harness", "plugins") },
		SharesDir: true,
		Sources:   func() []Source { return []Source{{own, "src", "guard"}, {Files: shared, To: "guard"}} },
		SourceDir: "guard",
		Entry:     "guard.js",
		EntryHead: "// The guard's.\n",
		EntryBody: "const BINARY = ",
	}
}

// expect runs an action on a plugin, and compares the files that are then in its folder.
func expect(t *testing.T, p *Plugin, act func() (bool, error), wantChange bool, wantFiles string) {
	t.Helper()
	changed, err := act()
	must(t, err)
	if files := strings.Join(fileNames(os.DirFS(p.Dir())), " "); changed != wantChange || files != wantFiles {
		t.Errorf("changed: %v, leaving %q", changed, files)
	}
}

func installing(p *Plugin) func() (bool, error) {
	return func() (bool, error) { return p.Install(binary) }
}

func TestAnUpgradeLeavesNoFileOfTheEarlierVersion(t *testing.T) {
	root := t.TempDir()
	earlier := pluginIn(root, "main.ts", "deep/gone.ts")
	later := pluginIn(root, "main.ts")
	expect(t, earlier, installing(earlier), true, "guard/deep/gone.ts guard/link.ts guard/main.ts guard.js")
	expect(t, later, installing(later), true, "guard/link.ts guard/main.ts guard.js")
	expect(t, later, installing(later), false, "guard/link.ts guard/main.ts guard.js")
	if later.Binary() != binary || exists(later.path("guard/deep")) {
		t.Errorf("it calls %q; the empty folder is left: %v", later.Binary(), exists(later.path("guard/deep")))
	}
}

func TestALaterVersionUninstallsAnEarlierOne(t *testing.T) {
	root := t.TempDir()
	earlier := pluginIn(root, "gone.ts")
	later := pluginIn(root, "new.ts")
	expect(t, earlier, installing(earlier), true, "guard/gone.ts guard/link.ts guard.js")
	expect(t, later, later.Uninstall, true, "")
	expect(t, later, later.Uninstall, false, "")
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestTheUsersFilesBesideAPluginStay(t *testing.T) {
	p := pluginIn(t.TempDir())
	must(t, writeFile(p.path("mine.ts"), nil, 0o600))
	must(t, writeFile(p.path("guard/notes.md"), nil, 0o600))
	expect(t, p, installing(p), true, "guard/link.ts guard/notes.md guard.js mine.ts")
	expect(t, p, p.Uninstall, true, "guard/notes.md mine.ts")
}

func TestAPluginOfTheUsersIsNeitherReplacedNorRemoved(t *testing.T) {
	for _, file := range []string{"guard.js", "SKILL.md"} {
		p := pluginIn(t.TempDir())
		p.Foreign = "SKILL.md"
		must(t, writeFile(p.path(file), []byte("mine"), 0o600))
		if _, err := p.Install(binary); err == nil || !strings.Contains(err.Error(), "of your own") {
			t.Errorf("beside %s, the error is %v", file, err)
		}
		expect(t, p, p.Uninstall, false, file)
	}
}

func TestTheTriggerIsWrittenLast(t *testing.T) {
	p := pluginIn("", "a.json", "b.ts")
	p.Trigger = "guard/a.json"
	if files := p.files(binary); len(files) != 4 || files[3].name != p.Trigger {
		t.Errorf("the files are %s", files)
	}
}
