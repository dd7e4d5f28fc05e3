package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"agent-guard/internal/drill"
	"agent-guard/internal/sys/platform"
)

// variant returns a function that builds the guard once, beside the usual build, and gives its path.
func variant(name, ldflags string, env ...string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Join(filepath.Dir(binary), name, "agent-guard")
		build := exec.Command("go", "build", "-ldflags", "-s -w "+ldflags, "-o", path, "../cmd/agent-guard")
		build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return path, nil
	})
}

const takeSystemFor = "-X agent-guard/internal/sys/platform.Name="

var (
	// These two are Linux programs that make the other system's choices. The first has a name that needs quoting.
	asOnWindows = variant("Zoë O'Neil’s $5 (x86)", takeSystemFor+platform.Windows)
	asOnAMac    = variant("mac", takeSystemFor+platform.MacOS)
	forArm64    = variant("arm64", "", "GOARCH=arm64")
)

// useVariant puts another build on the PATH, and returns its own path.
func (b *box) useVariant(build func() (string, error)) string {
	path, err := build()
	must(b.t, err)
	must(b.t, os.Remove(b.Bin("agent-guard")))
	must(b.t, os.Symlink(path, b.Bin("agent-guard")))
	return path
}

func (b *box) addPowerShell(name string) {
	must(b.t, os.Symlink(tool(b.t, "pwsh"), b.Bin(name)))
	b.Env = append(b.Env, "POWERSHELL_TELEMETRY_OPTOUT=1")
}

func TestWindowsHooksGuardClaudeCodeThroughPowerShell(t *testing.T) {
	b := claudeHooks.box(t, inOrder(drill.Do(drill.Agents(1, "Part")...)), "DEPTH_MAX=0")
	guard := b.useVariant(asOnWindows)
	// Without a name on the PATH, the hooks get the awkward one.
	must(t, os.Remove(b.Bin("agent-guard")))
	b.addPowerShell("pwsh")
	run := func(args ...string) string {
		output, err := b.Run(b.context(), guard, args...)
		must(t, err)
		return output.Stdout
	}
	contains(t, run("install", "claude-code", "--hooks"), "are guarded")
	contains(t, b.read("../home/.claude/settings.json"), `"shell":"powershell"`, "O''Neil’’s $5")
	lacks(t, b.read("../home/.claude/settings.json"), "/dev/null")
	b.headless("go")
	equal(t, "the agent's requests", b.steps(true), 0)
	contains(t, b.modelRead(), "agent-guard: ")
	b.journalHas("refuse depth")

	contains(t, run("install", "copilot", "gemini"), "copilot: installed. ", "gemini: installed. ")
	contains(t, b.read("../home/.copilot/hooks/agent-guard.json"), `"powershell":"try {`)
	contains(t, run("uninstall"), "claude-code: uninstalled", "copilot: uninstalled", "gemini: uninstalled")
	equal(t, "files that name the guard", b.sh("grep -rl '# agent-guard' ~/.claude/*.json ~/.copilot ~/.gemini || true"), "")
}

func TestWindowsRunsALineInPowerShellAndRefusesWhatItLacks(t *testing.T) {
	b := newRepo(t, inOrder(), `[jobs.n]
command = 'Set-Content src/a "ran in $($PSVersionTable.PSEdition)"; exit 7'
schedule = '30 3 * * *'`)
	b.useVariant(asOnWindows)
	b.addPowerShell("powershell")
	b.exits(7, "agent-guard run --job n")
	equal(t, "the file", b.read("src/a"), "ran in Core\n")
	for _, scheduler := range []string{"cron", "systemd", "launchd"} {
		contains(t, b.exits(1, "agent-guard job "+scheduler), "there is no "+scheduler+" on Windows", "Task Scheduler")
	}
	contains(t, b.exits(1, "PATH=/none ../bin/agent-guard install gemini"), "neither pwsh nor powershell")
	contains(t, b.exits(1, "agent-guard drill"), "does not work on Windows", "WSL")
}

func TestOnAMacNothingOutlivesARunAndCronIsWarnedOf(t *testing.T) {
	b := newRepo(t, inOrder(), "[jobs.n]\ncommand = ['claude', '-p', 'go']\nschedule = '30 3 * * *'")
	b.useVariant(asOnAMac)
	// The sleeper has neither the command's group nor its variables, and its parent ends first.
	b.exits(0, `agent-guard run -- sh -c 'setsid env -i sleep 100 >/dev/null 2>&1 & echo $! >../pid; sleep 3'`)
	pid, err := strconv.Atoi(strings.TrimSpace(b.read("../pid")))
	must(t, err)
	equal(t, "the sleeper runs", alive(pid), false)
	contains(t, b.exits(0, "agent-guard job cron"), "cannot open the Keychain", "job launchd n --write")
}

func TestUnderSeatbeltAHookSaysHowToBeGuarded(t *testing.T) {
	b := newBox(t, inOrder())
	const hook = `echo '{"hook_event_name": "BeforeAgent", "session_id": "s", "prompt": "go"}' |
		SANDBOX=sandbox-exec agent-guard hook gemini`
	lacks(t, b.sh(hook), "allowedPaths")
	contains(t, b.sh("export XDG_STATE_HOME=/dev/null/state; "+hook), "unguarded", "allowedPaths", "/dev/null/state/agent-guard")
}

func TestTheArm64BuildDecides(t *testing.T) {
	for _, s := range []setup{claudeMod, claudeHooks} {
		t.Run(s.name, func(t *testing.T) {
			b := s.box(t, inOrder(drill.Do(drill.Agents(1, "Part")...)), "DEPTH_MAX=0")
			build, err := forArm64()
			must(t, err)
			// The kernel cannot start the build, so a script takes the name that was installed.
			b.sh(fmt.Sprintf(`cd ../bin; rm agent-guard; printf '#!/bin/sh\nexec %s %s "$@"' >agent-guard; chmod +x agent-guard`,
				tool(t, "qemu-aarch64"), build))
			b.headless("go")
			equal(t, "the agent's requests", b.steps(true), 0)
			b.journalHas("refuse depth")
			emulated := b.sh("agent-guard usage --json")
			contains(t, emulated, `"input"`)
			equal(t, "usage", emulated, b.guard("usage", "--json"))
		})
	}
}
