package copilot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/hookfile"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/jsonscan"
	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/transport/hook"
)

// noHooks is the guard's file without its entries.
const noHooks = "{\n  \"version\": 1\n}\n"

func hooksPath() string { return filepath.Join(configDir(), "hooks", "agent-guard.json") }

// hookEntries gives each command its event's name, which the payloads lack.
func hookEntries(binary string) map[string]any {
	entries := map[string]any{}
	for _, event := range []string{
		sessionStart, promptSubmitted, beforeTool, permissionRequest, afterTool, afterFailure, agentStart, agentStop, turnStop, sessionEnd,
	} {
		entry, fallback := map[string]any{"type": "command"}, ""
		if event == promptSubmitted {
			fallback = `{"type":"progress","message":"` + hookfile.NotAnswering + `"}`
		}
		if event == promptSubmitted || event == beforeTool {
			entry["timeoutSec"] = hook.Timeout.Seconds()
		}
		entry["bash"], entries[event] = hookfile.Command(binary, "copilot", fallback, event), entry
	}
	return entries
}

func installGuard(_ context.Context, binary string) (changed bool, err error) {
	path := hooksPath()
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), home.DirMode), os.WriteFile(path, []byte(noHooks), home.FileMode)); err != nil {
			return false, err
		}
	}
	return hookfile.Set(path, hookEntries(binary))
}

// The file stays if somebody has added to it.
func uninstallGuard() (changed bool, err error) {
	changed, err = hookfile.Set(hooksPath(), nil)
	if left, _ := os.ReadFile(hooksPath()); err == nil && string(left) == noHooks {
		return true, os.Remove(hooksPath())
	}
	return changed, err
}

func installed() bool { return hookfile.Binary(hooksPath()) != "" }

func check(context.Context) []harness.Finding {
	findings := harness.CheckHooks(hooksPath(), hookEntries, name)
	for _, path := range []string{
		hooksPath(), filepath.Join(configDir(), "settings.json"), ".github/copilot/settings.json", ".github/copilot/settings.local.json",
	} {
		text, _ := textfile.Read(path)
		if plain, err := hujson.Standardize(text); err == nil && jsonscan.Field(plain, "disableAllHooks").Bool() {
			findings = append(findings, harness.Finding{Problem: path + " sets disableAllHooks, which can turn the guard off", Fix: "remove that setting"})
		}
	}
	return findings
}
