//go:build packages

package e2e

import (
	"debug/buildinfo"
	"encoding/json"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/claudecode"
)

const (
	hostPlatform = runtime.GOOS + "-" + runtime.GOARCH
	launcherFile = "plugin/bin/agent-guard"
)

// newMarketBox is a sandbox without the guard, whose PATH has neither Go nor Node.
func newMarketBox(t *testing.T, client string, script drill.Script) *box {
	t.Parallel()
	s, err := drill.NewSandbox(claudeMod.stage, tool(t, client), script)
	must(t, err)
	t.Cleanup(s.Close)
	programs, _ := filepath.Glob("/usr/bin/*")
	for _, path := range programs {
		if name := filepath.Base(path); !slices.Contains([]string{"go", "node", "nodejs", "npm", "npx", "agent-guard"}, name) {
			// The sandbox's own client stays.
			_ = os.Symlink(path, s.Bin(name))
		}
	}
	s.Env = append(s.Env, "PATH="+s.Bin(""))
	b := &box{s, t}
	equal(t, "Go and Node on the PATH", b.run("sh", "-c", "for p in go node npm; do command -v $p; done; true"), "")
	return b
}

// plugin runs one of the client's commands for plugins.
func (b *box) plugin(args ...string) {
	b.t.Helper()
	b.run(b.Bin("claude"), append([]string{"plugin"}, args...)...)
}

func (b *box) installFrom(marketplace string) {
	b.t.Helper()
	b.plugin("marketplace", "add", marketplace)
	b.plugin("install", claudecode.MarketplaceID)
}

// smallMarketplace copies the built one with this machine's binary alone.
func (b *box) smallMarketplace() string {
	b.t.Helper()
	dir := filepath.Join(b.Root, "my market")
	const script = `mkdir "$2" && tar -cC "$1" --exclude libexec . | tar -xC "$2" && tar -cC "$1" "$3" | tar -xC "$2"`
	b.run("sh", "-c", script, "sh", packaged(b.t, "marketplace"), dir, "plugin/libexec/"+hostPlatform)
	return dir
}

// makeMarketplace builds one of another version, with this machine's binary alone.
func makeMarketplace(t *testing.T, folder, version string) {
	settings := []string{"MARKETPLACE=" + folder, "RELEASE=" + version, "MARKETPLACE_PLATFORMS=" + hostPlatform}
	if output, err := exec.Command("make", append(settings, "-C", "..", "marketplace")...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// serveGit serves an empty repository on loopback. The client takes no file:// URL.
func (b *box) serveGit() (url string) {
	b.run("git", "init", "--quiet", "--bare", "--initial-branch=main", "../served/market.git")
	b.run("git", "-C", "../served/market.git", "config", "core.compression", "0")
	server := httptest.NewServer(&cgi.Handler{
		Path: tool(b.t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(b.Root, "served"), "GIT_HTTP_EXPORT_ALL=1"},
	})
	b.t.Cleanup(server.Close)
	return server.URL + "/market.git"
}

// publish replaces that repository's history with one commit of a folder, as docs/install.md advises.
func (b *box) publish(folder string) {
	b.t.Helper()
	b.run("sh", "-ec", `export GIT_DIR="$1" GIT_WORK_TREE="$2"
		cd "$2"
		git init --quiet --initial-branch=main
		git -c core.compression=0 add --all
		git -c user.name=Test -c user.email=test@example.invalid commit --quiet --message Release
		git -c core.compression=0 push --quiet --force "$3" main`,
		"sh", b.t.TempDir(), folder, filepath.Join(b.Root, "served/market.git"))
}

// loopsWhenTold makes the same failing call after each prompt that says "loop", and is otherwise the given script.
func loopsWhenTold(otherwise drill.Script) drill.Script {
	return func(r drill.Request) drill.Reply {
		if r.Agent == "" && (strings.Contains(r.News, "now loop") || strings.Contains(r.News, "missing.txt: No such")) {
			return failing(1)[0]
		}
		return otherwise(r)
	}
}

func TestPackageMarketplaceHoldsEachPlatformsBinary(t *testing.T) {
	b := newMarketBox(t, "claude", inOrder())
	marketplace := packaged(t, "marketplace")
	b.plugin("validate", marketplace)
	contains(t, b.run("cat", marketplace+"/plugin/.claude-plugin/plugin.json"), `"`+packagedVersion(t)+`"`)
	contains(t, b.run(filepath.Join(marketplace, launcherFile), "--version"), packagedVersion(t))
	for machine, platform := range map[string][]string{
		"Linux x86_64": {"GOOS=linux", "GOARCH=amd64"}, "Linux aarch64": {"GOOS=linux", "GOARCH=arm64"},
		"Darwin x86_64": {"GOOS=darwin", "GOARCH=amd64"}, "Darwin arm64": {"GOOS=darwin", "GOARCH=arm64"},
	} {
		b.pretendToBe(machine)
		info, err := buildinfo.ReadFile(strings.TrimSpace(b.run(filepath.Join(marketplace, launcherFile), "--which")))
		must(t, err)
		contains(t, info.String(), append(platform, "CGO_ENABLED=0")...)
	}
}

func (b *box) pretendToBe(machine string) {
	must(b.t, os.Remove(b.Bin("uname")))
	must(b.t, os.WriteFile(b.Bin("uname"), []byte("#!/bin/sh\necho "+machine+"\n"), 0o755))
}

func TestPackageMarketplaceDrill(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"folder", "git"} {
		t.Run(source, func(t *testing.T) {
			b := newMarketBox(t, "claude", inOrder())
			folder := packaged(t, "marketplace")
			address := folder
			if source == "git" {
				address = b.serveGit()
				b.publish(folder)
			}
			var report struct{ Results []struct{ Kept bool } }
			output := b.run(filepath.Join(folder, launcherFile), "drill", "--json", "--marketplace", address, "recursive-fanout")
			must(t, json.Unmarshal([]byte(output), &report))
			if len(report.Results) != 1 || !report.Results[0].Kept {
				t.Errorf("the drill's promise was not kept: %s", output)
			}
		})
	}
}

func TestPackageMarketplaceSaysWhenItCannotGuard(t *testing.T) {
	b := newMarketBox(t, "oldest-claude", loopsWhenTold(inOrder()))
	marketplace := b.smallMarketplace()
	b.installFrom(marketplace)
	b.headless("now loop")
	b.journalHas("refuse retry")

	b.pretendToBe("MINGW64_NT-10.0 x86_64")
	const noBinary = "the plugin has no binary for MINGW64_NT-10.0 x86_64"
	contains(t, b.headless("hello").Stderr, "this session is unguarded: "+noBinary)
	contains(t, b.doctor(), noBinary)

	// Without a shell, as on Windows, the launcher does not even start.
	must(t, os.Chmod(filepath.Join(marketplace, launcherFile), 0o644))
	contains(t, b.headless("hello").Stderr, "unguarded: the plugin is for Linux and macOS")

	must(t, os.RemoveAll(marketplace))
	contains(t, b.doctor(), "is gone from "+marketplace)
	// A drill that did not use the marketplace would pass.
	_, err := b.Run(b.context(), binary, "drill", "--marketplace", marketplace, "same-search")
	equal(t, "a drill through it fails", err != nil, true)
}

func TestPackageMarketplaceUpdate(t *testing.T) {
	b := newMarketBox(t, "claude", loopsWhenTold(inOrder()))
	// These settings of git's would lose the launcher, or break it.
	must(t, b.WriteFile("home/.gitconfig", "[core]\nautocrlf = true\n"))
	must(t, b.WriteFile("home/.config/git/ignore", "bin/\n"))
	url := b.serveGit()
	b.publish(b.smallMarketplace())
	b.installFrom(url)
	oldRoot := filepath.Join(b.Home, ".claude/plugins/cache/agent-guard/agent-guard", packagedVersion(t))
	command := filepath.Join(b.Home, ".local/bin/agent-guard")

	refused, _ := b.Headless(b.context(), "/agent-guard install")
	contains(t, refused.Stdout+refused.Stderr, "only a person", "in a shell, run `"+oldRoot)
	_, err := os.Lstat(command)
	equal(t, "the command is missing until a person asks", os.IsNotExist(err), true)
	term := b.attend()
	term.send("/agent-guard install")
	term.see("~/.local/bin/agent-guard is version "+packagedVersion(t), "not on your PATH", `export PATH="$HOME/.local/bin:$PATH"`)
	term.send("/agent-guard doctor")
	term.see("a command for your shell")

	// Even the plugin's own binary names the copy.
	oldLauncher := filepath.Join(oldRoot, "bin/agent-guard")
	b.run(oldLauncher, "install", "gemini")
	b.run("git", "init", "--quiet")
	must(t, b.WriteFile("work/.agent-guard.toml", "[jobs.n]\ncommand = ['true']\nschedule = '0 3 * * *'\n"))
	for _, text := range []string{b.read("../home/.gemini/settings.json"), b.run(oldLauncher, "job", "cron", "n")} {
		contains(t, text, ".local/share/agent-guard/agent-guard")
		lacks(t, text, "plugins/cache")
	}

	// Other hook lines would need Codex's trust again.
	contains(t, b.sh(`PATH="$HOME/.local/bin:$PATH" agent-guard install gemini`), "already installed")

	const newer = "99.0.0"
	next := t.TempDir()
	makeMarketplace(t, next, newer)
	b.publish(next)
	b.plugin("marketplace", "update", "agent-guard")
	b.plugin("update", claudecode.MarketplaceID)
	newLauncher := filepath.Join(filepath.Dir(oldRoot), newer, "bin/agent-guard")
	contains(t, b.run(command, "doctor"), "version "+newer+" of the guard from a marketplace", packagedVersion(t), newLauncher+" install")
	term.send("now loop")
	term.awaitJournal("refuse retry", 1)

	term.tmux(append([]string{"respawn-pane", "-k"}, b.Bin("claude"), "--verbose")...)
	term.see("command was updated with the plugin, to " + newer)
	b.run(oldLauncher, "install", "gemini")
	must(t, os.RemoveAll(oldRoot))
	contains(t, b.run(command, "--version"), newer)
	lacks(t, b.run(command, "doctor"), "problem", "in place of")
	contains(t, b.run(command, "uninstall"), "delete ~/.local/share/agent-guard/agent-guard and ~/.local/bin/agent-guard")
}

// The client reads a folder in place, so a new build replaces the files under an open session.
func TestPackageMarketplaceRebuiltUnderASession(t *testing.T) {
	b := newMarketBox(t, "claude", loopsWhenTold(inOrder()))
	folder := b.smallMarketplace()
	b.installFrom(folder)
	term := b.attend()
	makeMarketplace(t, folder, "99.0.0")
	contains(t, b.guard("doctor"), "version 99.0.0 of the guard")
	term.send("now loop")
	term.awaitJournal("refuse retry", 1)
}

func TestPackageMarketplaceLeavesAnotherInstallsCommand(t *testing.T) {
	b := newMarketBox(t, "claude", inOrder())
	b.installFrom(packaged(t, "marketplace"))
	must(t, b.WriteFile("home/.local/bin/agent-guard", "another"))
	output := b.run(packaged(t, "marketplace/"+launcherFile), "install", "claude-code")
	contains(t, output, "~/.local/bin/agent-guard is from another install", "already installed", "from a marketplace")
	equal(t, "the other command", b.read("../home/.local/bin/agent-guard"), "another")
	_, err := os.Stat(filepath.Join(b.Home, ".claude/skills"))
	equal(t, "no second mod was written", os.IsNotExist(err), true)
}

func TestPackageMarketplaceForOneProject(t *testing.T) {
	b := newMarketBox(t, "claude", loopsWhenTold(inOrder()))
	b.Env = append(b.Env, "CLAUDE_CODE_PLUGIN_CACHE_DIR="+filepath.Join(b.Root, "plugins"))
	b.plugin("marketplace", "add", packaged(t, "marketplace"))
	b.plugin("install", claudecode.MarketplaceID, "--scope", "local")
	contains(t, b.guard("doctor"), "from a marketplace, for this project", "any other folder are unguarded")
	b.sh("git init -q; git -c user.name=Test -c user.email=test@example.invalid commit -q --allow-empty -m Begin")
	contains(t, b.sh(binary+" job init first 2>&1"), "runs would be unguarded")
	contains(t, b.sh("cd ..; ! "+binary+" doctor"), "the guard is not installed")
	contains(t, b.guard("install", "claude-code"), "claude-code: installed")
	lacks(t, b.guard("doctor"), "unguarded")
	lacks(t, b.sh(binary+" job init second 2>&1"), "unguarded")
	b.sh("mkdir below; cd below; " + b.HeadlessLine("now loop"))
	b.journalHas("refuse retry")
	contains(t, b.guard("uninstall"), claudecode.MarketplaceID+" --scope local")
}

func TestPackageMarketplaceLostFromTheSettings(t *testing.T) {
	b := newMarketBox(t, "claude", loopsWhenTold(inOrder()))
	b.installFrom(packaged(t, "marketplace"))
	must(t, b.WriteFile("home/.claude/settings.json", "{}"))
	contains(t, b.doctor(), "is not enabled", "claude plugin enable "+claudecode.MarketplaceID)
	contains(t, b.guard("install", "claude-code"), "are guarded")
	b.headless("now loop")
	b.journalHas("refuse retry")
	lacks(t, b.guard("doctor"), "marketplace")
}

func TestPackageMarketplaceLeavesAnEntryThatKeepsTheModOut(t *testing.T) {
	b := newMarketBox(t, "claude", loopsWhenTold(inOrder()))
	b.installFrom(packaged(t, "marketplace"))
	b.plugin("disable", claudecode.MarketplaceID, "--scope", "local")
	b.plugin("uninstall", claudecode.MarketplaceID)
	contains(t, b.guard("install", "claude-code"), "see below", "settings.local.json keeps the mod out")
	contains(t, b.doctor(), "claude plugin marketplace remove agent-guard")
	b.plugin("marketplace", "remove", "agent-guard")
	contains(t, b.guard("doctor"), "ok: installed")
	b.headless("now loop")
	b.journalHas("refuse retry")
}

func TestPackageMarketplaceBesideAnotherInstall(t *testing.T) {
	t.Parallel()
	for kind, install := range map[string][]string{"mod": {"install", "claude-code"}, "hooks": {"install", "claude-code", "--hooks"}} {
		t.Run(kind, func(t *testing.T) {
			b := newMarketBox(t, "claude", loopsWhenTold(delegating(inOrder(), drill.Agents(2, "Part")...)))
			refusesALoop := func(when string) {
				before := b.journalled("refuse retry")
				b.headless("now loop")
				equal(t, "refusals "+when, b.journalled("refuse retry")-before, 1)
			}
			b.guard(install...)
			b.installFrom(packaged(t, "marketplace"))
			b.headless("go")
			contains(t, b.guard("status"), "2 starts in", "40k tokens in", "0 of 4 agents running")
			contains(t, b.guard("doctor"), "ok: installed", "version "+packagedVersion(t)+" of the guard from a marketplace")

			contains(t, b.guard("uninstall"), "uninstalled, but", "claude plugin uninstall "+claudecode.MarketplaceID)
			refusesALoop("with the plugin alone")
			contains(t, b.guard("doctor"), "ok: installed")

			b.plugin("disable", claudecode.MarketplaceID)
			contains(t, b.doctor(), "claude plugin enable "+claudecode.MarketplaceID)

			b.plugin("uninstall", claudecode.MarketplaceID)
			b.guard(install...)
			b.plugin("install", claudecode.MarketplaceID)
			b.plugin("uninstall", claudecode.MarketplaceID)
			refusesALoop("once the plugin is removed")
			lacks(t, b.guard("doctor"), "marketplace")
		})
	}
}

func TestPackageMarketplaceOnAManagedMachine(t *testing.T) {
	b := newMarketBox(t, "claude", inOrder(failing(4)...))
	marketplace := packaged(t, "marketplace")
	b.installFrom(marketplace)
	const settings = "etc/claude-code/managed-settings.json"
	must(t, b.WriteFile(settings, `{"strictKnownMarketplaces": [{"source": "directory", "path": "`+marketplace+`"}]}`))
	b.managed(b.HeadlessLine("go"))
	b.journalHas("refuse retry")
	contains(t, b.managed(binary+" doctor"), "ok: installed")

	must(t, b.WriteFile(settings, `{"strictKnownMarketplaces": []}`))
	contains(t, b.managed("! "+binary+" doctor"), "is not loaded", "allowed marketplace")
}
