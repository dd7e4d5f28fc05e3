package stable_test

import (
	"os"
	"path/filepath"
	"testing"

	"agent-guard/internal/stable"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCopy is that of a scratch home, with an empty PATH.
func newCopy(t *testing.T) stable.Copy {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("PATH", "")
	c, err := stable.Find()
	must(t, err)
	return c
}

// programIn writes an agent-guard that only knows its version.
func programIn(t *testing.T, dir, version string) string {
	path := filepath.Join(dir, "agent-guard")
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(path, []byte("#!/bin/sh\necho agent-guard version "+version+"\n"), 0o755))
	return path
}

func TestCopyOnlyMovesForward(t *testing.T) {
	c := newCopy(t)
	for _, step := range []struct{ offered, kept string }{
		{"0.9.1-dev.999.gabc", "0.9.1-dev.999.gabc"},
		{"0.9.1-dev.1000.g123", "0.9.1-dev.1000.g123"},
		{"0.9.1", "0.9.1"},
		{"0.9.1-dev.2000.gabc", "0.9.1"},
		{"0.10.0", "0.10.0"},
		{"0.9.2", "0.10.0"},
		{"dev", "0.10.0"},
	} {
		before := stable.Version(c.Path)
		changed, err := c.Update(programIn(t, t.TempDir(), step.offered))
		must(t, err)
		if got := stable.Version(c.Path); got != step.kept || changed != (got != before) {
			t.Errorf("after %s, the copy went from %q to %q, and changed is %v", step.offered, before, got, changed)
		}
	}
}

func TestDamagedCopyIsReplaced(t *testing.T) {
	c := newCopy(t)
	programIn(t, filepath.Dir(c.Path), "2.0.0")
	must(t, os.Truncate(c.Path, 0))
	_, err := c.Update(programIn(t, t.TempDir(), "1.0.0"))
	must(t, err)
	if got := stable.Version(c.Path); got != "1.0.0" {
		t.Errorf("the copy is version %q", got)
	}
}

func TestOnlyAnotherInstallIsARival(t *testing.T) {
	c := newCopy(t)
	expect := func(what, want string) {
		t.Helper()
		if got := c.Rival(); got != want {
			t.Errorf("%s: the rival is %q, want %q", what, got, want)
		}
	}
	plugin := t.TempDir()
	must(t, os.Mkdir(filepath.Join(plugin, ".claude-plugin"), 0o755))
	launcher := programIn(t, filepath.Join(plugin, "bin"), "1.0.0")
	_, err := c.Update(programIn(t, filepath.Join(plugin, "libexec", "linux-amd64"), "1.0.0"))
	must(t, err)
	must(t, c.AddLink())
	path := filepath.Dir(launcher) + ":" + filepath.Dir(c.Link)
	t.Setenv("PATH", path)
	expect("the launcher and the link", "")

	packaged := programIn(t, filepath.Join(t.TempDir(), "bin"), "0.1.0")
	t.Setenv("PATH", path+":"+filepath.Dir(packaged))
	expect("a package later on the PATH", packaged)

	t.Setenv("PATH", "")
	must(t, os.Remove(c.Link))
	must(t, os.Symlink("../lib/node_modules/agent-guard/launcher.js", c.Link))
	expect("a broken link in the link's place", c.Link)
	if c.AddLink() == nil {
		t.Error("it was replaced")
	}
}
