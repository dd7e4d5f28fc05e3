package e2e

import (
	"encoding/xml"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestSchedulersGetTheJobAndItsFolders(t *testing.T) {
	b := newBox(t, inOrder())
	// Each scheduler gives a meaning to some of these characters.
	const folder = `night's 100% "work" & $HOME`
	must(t, b.WriteFile(folder+"/.agent-guard.toml", "[jobs.n]\ncommand = ['claude', '-p', 'go']\nschedule = '30 3 1 * 1-5'\ntime_zone = 'Europe/Paris'"))
	b.Work = filepath.Join(b.Root, folder)
	names := []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_DATA_HOME"}
	for _, name := range names {
		b.Env = append(b.Env, name+"="+b.Work+"/"+name)
	}
	for _, scheduler := range []string{"cron", "systemd", "launchd"} {
		printed := b.exits(0, "agent-guard job "+scheduler)
		contains(t, printed, append(names, "will not have this shell's ANTHROPIC_API_KEY")...)
		lacks(t, printed, "made-up")
	}

	contains(t, b.guard("job", "systemd", "--write"), "systemctl --user enable --now agent-guard-n-")
	verify := "XDG_RUNTIME_DIR=$TMPDIR " + tool(t, "systemd-analyze") + " verify --user ~/.config/systemd/user/* 2>&1"
	equal(t, "what systemd finds wrong", b.sh(verify), "")

	contains(t, b.guard("job", "launchd", "--write"), "launchctl bootstrap")
	var texts []string
	for plist := xml.NewDecoder(strings.NewReader(b.sh("cat ~/Library/LaunchAgents/*.plist"))); ; {
		token, err := plist.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, strings.TrimSpace(string(text)))
		}
	}
	contains(t, strings.Join(strings.Fields(strings.Join(texts, " ")), " "),
		"WorkingDirectory "+b.Work, "run --job n", "Day 1 Hour 3 Minute 30 Weekday 1 Hour 3 Minute 30 Weekday 2")
}

func TestSystemdAgreesOnWhenAJobIsDue(t *testing.T) {
	b := newBox(t, inOrder())
	for _, expression := range []string{"30 3 * * *", "*/20 9-17 * * 1-5", "0 0 */2 * 7", "@monthly", "5 4 29 2 *"} {
		must(t, b.WriteFile("work/.agent-guard.toml", "[jobs.n]\ncommand = ['true']\ntime_zone = 'UTC'\nschedule = '"+expression+"'"))
		printed := b.exits(0, "agent-guard job systemd")
		_, event, _ := strings.Cut(printed, "OnCalendar=")
		event, _, _ = strings.Cut(event, "\n")
		_, ours, _ := strings.Cut(printed, "next at ")
		theirs := b.sh("TZ=UTC " + tool(t, "systemd-analyze") + " calendar --iterations 4 '" + event + "'")
		for at := range strings.SplitSeq(strings.TrimSpace(ours), ", ") {
			// The first may have passed between the two commands.
			if !strings.HasPrefix(ours, at) {
				contains(t, theirs, strings.TrimSuffix(at, " UTC")+":00")
			}
		}
	}
}
