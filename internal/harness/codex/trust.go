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
	"slices"
	"time"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/install"
)

const (
	howToTrust = "start `codex`, and trust the agent-guard hooks when it says that hooks need review, or under /hooks"

	listRequest = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"agent-guard","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`
	// listID is the id of that list's request.
	listID      = 2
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

// checkTrust asks Codex, since only it can tell which hooks it would skip.
func checkTrust(ctx context.Context) []harness.Finding {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	server := exec.CommandContext(ctx, name, "app-server")
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) }
	server.WaitDelay = time.Second
	hooks, err := ListHooks(server)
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
func ListHooks(server *exec.Cmd) ([]ListedHook, error) {
	in, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	defer func() {
		_ = in.Close()
		_ = server.Wait()
	}()
	if _, err := io.WriteString(in, listRequest); err != nil {
		return nil, err
	}
	return readHookList(bufio.NewReader(out))
}

func readHookList(lines *bufio.Reader) ([]ListedHook, error) {
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil, errors.New("`codex app-server` gave no list of hooks")
		}
		var reply struct {
			ID     int
			Result struct {
				Data []struct{ Hooks []ListedHook }
			}
		}
		if json.Unmarshal(line, &reply) != nil || reply.ID != listID {
			continue
		}
		var hooks []ListedHook
		for _, folder := range reply.Result.Data {
			hooks = append(hooks, folder.Hooks...)
		}
		return slices.DeleteFunc(hooks, func(h ListedHook) bool { return !install.IsOwnCommand(h.Command) }), nil
	}
}
