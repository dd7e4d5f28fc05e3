package codex

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"agent-guard/internal/harness"
)

const (
	howToTrust = "start `codex`, and trust the agent-guard hooks when it says that hooks need review, or under /hooks"

	listRequest = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"agent-guard","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`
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

// Only Codex can tell which hooks it would skip.
func check(ctx context.Context) []harness.Finding {
	if findings := append(harness.CheckHooks(hooksPath(), hookEntries, name), harness.CheckSyntax(hooksPath(), false)...); findings != nil {
		return findings
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	server := exec.CommandContext(ctx, name, "app-server")
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(os.Interrupt) }, time.Second
	hooks, err := ListHooks(server)
	skipped := 0
	for _, listed := range hooks {
		if !listed.Enabled || listed.Trust != "trusted" && listed.Trust != "managed" {
			skipped++
		}
	}
	switch {
	case err != nil:
		return []harness.Finding{{Problem: "Codex could not be asked whether it trusts the hooks: " + err.Error(), Fix: howToTrust}}
	case len(hooks) == 0:
		return []harness.Finding{{Problem: "Codex does not load the hooks in " + hooksPath(), Fix: "update Codex, and see that its config.toml does not turn hooks off"}}
	case skipped > 0:
		return []harness.Finding{{Problem: fmt.Sprintf("Codex skips %d of the guard's %d hooks, as untrusted or disabled", skipped, len(hooks)), Fix: howToTrust}}
	}
	return nil
}

// ListHooks runs a `codex app-server` command for as long as it takes to ask it about the guard's hooks.
func ListHooks(server *exec.Cmd) ([]ListedHook, error) {
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	} else if err := server.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = in.Close(), server.Wait() }()
	if _, err := io.WriteString(in, listRequest); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(out)
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		var reply struct {
			ID     int
			Result struct {
				Data []struct{ Hooks []ListedHook }
			}
		}
		if json.Unmarshal(line, &reply) != nil || reply.ID != 2 {
			continue
		}
		var ours []ListedHook
		for _, folder := range reply.Result.Data {
			for _, listed := range folder.Hooks {
				if strings.HasSuffix(listed.Command, "# agent-guard") {
					ours = append(ours, listed)
				}
			}
		}
		return ours, nil
	}
	return nil, errors.New("`codex app-server` gave no list of hooks")
}
