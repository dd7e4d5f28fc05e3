package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/sys/proc"
)

const (
	howToTrust  = "start `codex`, and trust the agent-guard hooks when it says that hooks need review, or under /hooks"
	listTimeout = 20 * time.Second
)

// ListedHook is one of the guard's hooks as Codex sees it.
type ListedHook struct {
	Key     string `json:"key"`
	Command string `json:"command"`
	Hash    string `json:"currentHash"`
	Trust   string `json:"trustStatus"`
	Enabled bool   `json:"enabled"`
}

func checkLoaded(ctx context.Context) []harness.Finding {
	return append(checkTrust(ctx), checkSocket()...)
}

// checkTrust asks Codex, since only it can tell which hooks it would skip.
func checkTrust(ctx context.Context) []harness.Finding {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	hooks, err := ListHooks(appServerCommand(ctx, name))
	if err != nil {
		problem := "Codex could not be asked whether it trusts the hooks: " + err.Error()
		return []harness.Finding{{Problem: problem, Fix: howToTrust}}
	}
	if len(hooks) == 0 {
		return []harness.Finding{{
			Problem: "Codex does not load the hooks in " + hooksPath(),
			Fix:     "update Codex, and see that its config.toml does not turn hooks off",
		}}
	}
	skipped := 0
	for _, listed := range hooks {
		if !listed.Enabled || listed.Trust != "trusted" && listed.Trust != "managed" {
			skipped++
		}
	}
	if skipped > 0 {
		problem := fmt.Sprintf("Codex skips %d of the guard's %d hooks, as untrusted or disabled", skipped, len(hooks))
		return []harness.Finding{{Problem: problem, Fix: howToTrust}}
	}
	return nil
}

// ListHooks runs a `codex app-server` command for as long as it takes to ask it about the guard's hooks.
func ListHooks(cmd *exec.Cmd) ([]ListedHook, error) {
	server, err := startServer(cmd)
	if err != nil {
		return nil, err
	}
	defer server.close()
	result, err := server.call("hooks/list", object{})
	if err != nil {
		return nil, err
	}
	var list struct {
		Data []struct{ Hooks []ListedHook }
	}
	if err := json.Unmarshal(result, &list); err != nil {
		return nil, err
	}
	var hooks []ListedHook
	for _, folder := range list.Data {
		hooks = append(hooks, folder.Hooks...)
	}
	return slices.DeleteFunc(hooks, func(h ListedHook) bool { return !install.IsOwnCommand(h.Command) }), nil
}

// checkSocket tries the control socket of the daemon, if one runs.
func checkSocket() []harness.Finding {
	record, _ := os.ReadFile(filepath.Join(configDir(), "app-server-daemon", "daemon.pid"))
	if !isDaemon(proc.Args(int(count(record, "pid")))) {
		return nil
	}
	err := tellDaemon("thread/loaded/list", object{})
	if err == nil {
		return nil
	}
	return []harness.Finding{{
		Problem: "the control socket of Codex's daemon fails, so a stop can only hold a call: " + err.Error(),
		Fix:     "run `codex app-server daemon restart` while no turn is running",
	}}
}
