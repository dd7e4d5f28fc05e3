//go:build packages

// These tests install what `make dist` left in dist/. `make test-packages` runs both.

package e2e

import (
	"bufio"
	"compress/gzip"
	"debug/buildinfo"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"agent-guard/internal/drill"
)

// newBareBox is a sandbox without the guard. Its script is a loop that only a guard ends early.
func newBareBox(t *testing.T) *box {
	t.Parallel()
	s, err := drill.NewSandbox(claudeMod.stage, tool(t, "claude"), inOrder(failing(loopLength)...))
	must(t, err)
	t.Cleanup(s.Close)
	return &box{s, t}
}

const loopLength = 40

// run takes a full path, or a program on this machine's PATH. A build may outlast timeout, so only the test's end bounds it.
func (b *box) run(program string, args ...string) string {
	b.t.Helper()
	path, err := exec.LookPath(program)
	must(b.t, err)
	output, err := b.Run(b.t.Context(), path, args...)
	must(b.t, err)
	return output.Stdout
}

// passesDrill plays one case through an installed guard.
func (b *box) passesDrill(program string) {
	b.t.Helper()
	var report struct{ Results []struct{ Kept bool } }
	must(b.t, json.Unmarshal([]byte(b.run(program, "drill", "--json", "--client", b.Bin("claude"), "recursive-fanout")), &report))
	if len(report.Results) != 1 || !report.Results[0].Kept {
		b.t.Errorf("the drill's promise was not kept: %+v", report)
	}
}

// isGuarded shows that the hooks in this home work, where the drill installs its own.
func (b *box) isGuarded() {
	b.t.Helper()
	before := b.steps(false)
	output, _ := b.Headless(b.context(), "go")
	if steps := b.steps(false) - before; steps == 0 || steps > loopLength/2 {
		b.t.Errorf("a loop of %d failing calls made %d requests: %+v", loopLength, steps, output)
	}
}

// hooks returns all that `install` wrote for Claude Code.
func (b *box) hooks() string {
	return b.run("grep", "-rh", "", filepath.Join(b.Home, ".claude", "skills", "agent-guard"))
}

// packaged returns the one file in dist/ that matches.
func packaged(t testing.TB, pattern string) string {
	t.Helper()
	pattern, err := filepath.Abs(filepath.Join("..", "dist", pattern))
	must(t, err)
	paths, _ := filepath.Glob(pattern)
	if len(paths) != 1 {
		t.Fatalf("%d files match %s; run `make dist`", len(paths), pattern)
	}
	return paths[0]
}

func packagedVersion(t testing.TB) string {
	data, err := os.ReadFile(packaged(t, "metadata.json"))
	must(t, err)
	var metadata struct{ Version string }
	must(t, json.Unmarshal(data, &metadata))
	return metadata.Version
}

func npmPlatform(goos, goarch string) string {
	return strings.NewReplacer("windows", "win32", "amd64", "x64").Replace("agent-guard-" + goos + "-" + goarch)
}

func TestPackagesHoldEachPlatformsBinary(t *testing.T) {
	b := newBareBox(t)
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			packaged(t, "agent-guard_*_"+goos+"_"+goarch+".[tz]*")
			dir := t.TempDir()
			b.run("tar", "-xzf", packaged(t, "npm/"+npmPlatform(goos, goarch)+"-*.tgz"), "-C", dir)
			path := filepath.Join(dir, "package", "bin", "agent-guard")
			if goos == "windows" {
				path += ".exe"
			}
			info, err := buildinfo.ReadFile(path)
			must(t, err)
			contains(t, info.String(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
			lacks(t, info.String(), "cli-docs")
		}
	}
}

func TestPackageArchive(t *testing.T) {
	b := newBareBox(t)
	b.run("tar", "-xzf", packaged(t, "agent-guard_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	contains(t, b.run(filepath.Join(b.Work, "agent-guard"), "--version"), packagedVersion(t))
	b.run("ls", "LICENSE", "docs/install.md", "docs/guides/plan.md", "man/agent-guard.1.gz", "completions/agent-guard.zsh")
}

func TestPackageDeb(t *testing.T) {
	b := newBareBox(t)
	root := filepath.Join(b.Root, "root")
	b.run("dpkg", "--extract", packaged(t, "*_"+runtime.GOARCH+".deb"), root)
	program, share := filepath.Join(root, "usr/bin/agent-guard"), filepath.Join(root, "usr/share")
	contains(t, b.run(program, "--version"), packagedVersion(t))
	for shell, path := range map[string]string{
		"bash": "bash-completion/completions/agent-guard",
		"zsh":  "zsh/vendor-completions/_agent-guard",
		"fish": "fish/vendor_completions.d/agent-guard.fish",
	} {
		equal(t, shell+"'s completions", b.run("cat", filepath.Join(share, path)), b.run(program, "completion", shell))
	}
	page, err := gzip.NewReader(strings.NewReader(b.run("cat", filepath.Join(share, "man/man1/agent-guard.1.gz"))))
	must(t, err)
	text, err := io.ReadAll(page)
	must(t, err)
	contains(t, string(text), ".TH AGENT-GUARD 1", "job cron [NAME]", "--watch")
	b.run("ls", filepath.Join(share, "doc/agent-guard/docs/guides/plan.md"))

	b.run(program, "install", "claude-code")
	b.isGuarded()
	b.passesDrill(program)
}

func TestPackageClone(t *testing.T) {
	b := newBareBox(t)
	checkout, err := filepath.Abs("..")
	must(t, err)
	// The scratch home borrows Go's caches, so that the build needs no network.
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		must(t, err)
		b.Env = append(b.Env, name+"="+strings.TrimSpace(string(value)))
	}
	b.Env = append(b.Env, "GOPROXY=off")
	clone, program := filepath.Join(b.Root, "clone"), b.Bin("agent-guard")
	b.run("git", "clone", "--quiet", "file://"+checkout, clone)
	b.run("make", "-C", clone, "install", "BINDIR="+filepath.Dir(program))
	contains(t, b.run(program, "--version"), b.run("git", "-C", clone, "describe", "--tags", "--always"))
	must(t, os.RemoveAll(clone))
	b.isGuarded()
	b.passesDrill(program)
}

// npm runs a command on the sandbox's own global prefix, whose bin folder is first on the PATH.
func (b *box) npm(args ...string) {
	b.t.Helper()
	b.run("npm", append(args, "--global", "--prefix", b.Root, "--offline", "--ignore-scripts", "--no-audit", "--no-fund")...)
}

func npmTarballs(t testing.TB) (launcher, platform string) {
	return packaged(t, "npm/agent-guard-[0-9]*.tgz"), packaged(t, "npm/"+npmPlatform(runtime.GOOS, runtime.GOARCH)+"-*.tgz")
}

func TestPackageNpm(t *testing.T) {
	b := newBareBox(t)
	launcher, platform := npmTarballs(t)
	b.npm("install", launcher, platform)
	program, name := b.Bin("agent-guard"), npmPlatform(runtime.GOOS, runtime.GOARCH)
	contains(t, b.run(program, "--version"), packagedVersion(t))
	b.passesDrill(program)

	b.run(program, "install", "claude-code")
	contains(t, b.hooks(), filepath.Join(b.Root, "lib/node_modules", name, "bin/agent-guard"))
	lacks(t, b.hooks(), program, "launcher.js")

	// Without `agent-guard uninstall` the hooks stay: the session goes on and says so, until the packages are back.
	b.npm("uninstall", "agent-guard", name)
	contains(t, b.headless("go").Stderr, "unguarded")
	equal(t, "requests without the binary", b.steps(false), loopLength+1)
	b.npm("install", launcher, platform)
	b.isGuarded()
}

func TestPackageNpmWithoutItsBinary(t *testing.T) {
	b := newBareBox(t)
	launcher, _ := npmTarballs(t)
	b.npm("install", launcher)
	output, err := b.Run(b.context(), "agent-guard", "--version")
	equal(t, "failed", err != nil, true)
	contains(t, output.Stderr, npmPlatform(runtime.GOOS, runtime.GOARCH)+" is missing")
}

func TestPackageNpmLauncher(t *testing.T) {
	b := newBareBox(t)
	launcher, platform := npmTarballs(t)
	b.npm("install", launcher, platform)
	// A shell in the binary's place can report exactly what reaches it.
	native := filepath.Join(b.Root, "lib/node_modules", npmPlatform(runtime.GOOS, runtime.GOARCH), "bin/agent-guard")
	must(t, os.Remove(native))
	must(t, os.Symlink("/bin/sh", native))

	cmd := b.Command(b.context(), "agent-guard", "-c", `cat; echo "$1" >&2; exit 7`, "sh", "two  words")
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader("input"), &stderr
	stdout, _ := cmd.Output()
	equal(t, "output", string(stdout), "input")
	equal(t, "errors", stderr.String(), "two  words\n")
	equal(t, "exit code", cmd.ProcessState.ExitCode(), 7)

	signalled := func(trap string, signal syscall.Signal) syscall.WaitStatus {
		cmd := b.Command(b.context(), "agent-guard", "-c", trap+"echo ready; for i in $(seq 100); do sleep 0.1; done")
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		return cmd.ProcessState.Sys().(syscall.WaitStatus)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		equal(t, "exit code after a handled "+signal.String(), signalled("trap 'exit 9' INT TERM HUP QUIT; ", signal).ExitStatus(), 9)
	}
	equal(t, "the signal that ended it", signalled("", syscall.SIGTERM).Signal(), syscall.SIGTERM)
}
