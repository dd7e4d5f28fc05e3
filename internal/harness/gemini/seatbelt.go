package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness"
	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/platform"
)

// On a Mac the client's sandbox is Seatbelt, and the hooks run inside it. No profile of the client's lets them write
// the guard's state. Only the person may widen a sandbox, so the guard says how.

const seatbelt = "sandbox-exec"

// transcriptRoots includes the folder that the client uses under Seatbelt, where it cannot write its own.
func transcriptRoots() []string {
	roots := []string{filepath.Join(configDir(), "tmp")}
	if platform.Name == platform.MacOS {
		roots = append(roots, filepath.Join(harness.Folder("GEMINI_CLI_HOME"), ".cache", ".gemini", "tmp"))
	}
	return roots
}

// seatbeltFix names the one way that works: --sandbox makes the client ignore the setting, and a folder given with
// --include-directories does not reach the profile.
func seatbeltFix(state string) string {
	return fmt.Sprintf(`set tools.sandbox to {"enabled": true, "allowedPaths": [%q]} in %s, and leave out --sandbox`,
		state, settingsPath())
}

// checkSeatbelt finds a sandbox that is on without the flag, and keeps the hooks from the state.
func checkSeatbelt() []harness.Finding {
	state, err := home.State()
	if err != nil || platform.Name != platform.MacOS {
		return nil
	}
	setting := readSettings(settingsPath()).Get("tools.sandbox")
	kind := setting.String()
	if setting.IsObject() && setting.Get("enabled").Bool() {
		kind = cmp.Or(setting.Get("command").Str, seatbelt)
	}
	kind = cmp.Or(strings.ToLower(os.Getenv("GEMINI_SANDBOX")), kind)
	holdsState := func(allowed string) bool { return strings.HasPrefix(state+"/", filepath.Clean(allowed)+"/") }
	isOn := slices.Contains([]string{"1", "true", seatbelt}, kind)
	if !isOn || slices.ContainsFunc(listAt(setting, "allowedPaths"), holdsState) {
		return nil
	}
	return []harness.Finding{{
		Problem: "sessions are unguarded: Gemini CLI's sandbox keeps the hooks from writing " + state,
		Fix:     seatbeltFix(state),
	}}
}

// seatbeltNotices tells the person what to do if this hook runs under Seatbelt and cannot write the state.
func seatbeltNotices() []string {
	state, err := home.State()
	if err != nil || os.Getenv("SANDBOX") != seatbelt {
		return nil
	}
	probe, err := os.CreateTemp(state, "probe")
	if err != nil {
		return []string{"to be guarded in the sandbox, " + seatbeltFix(state) + "; then run `agent-guard doctor`"}
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name())
	return nil
}
