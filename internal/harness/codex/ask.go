package codex

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/sys/proc"
	"agent-guard/internal/transport/hook"
)

// Only an MCP server can open a dialog in Codex. The guard's own is in dialog.go. A hook has the daemon call it, or
// else reaches it as socket.go says.

// dialogServer may take as long to answer as a hook.
var dialogServer = install.Server{
	Harness:   name,
	Path:      settingsPath,
	Args:      []string{"assist", name, "dialog"},
	Variables: []string{"XDG_STATE_HOME"},
	Timeout:   hook.Timeout,
}

func settingsPath() string { return filepath.Join(configDir(), "config.toml") }

// canAsk reports whether a dialog would be shown. Where approvals are turned off, Codex declines every one itself.
func (a *adapter) canAsk(call *hook.Call) bool {
	return a.Permissions != "bypassPermissions" && (call.InDaemon || hasDialogSocket(call.Owner.PID))
}

// Ask implements hook.Asker.
func (a *adapter) Ask(call *hook.Call, q *guard.Question) guard.Choice {
	a.openQuestions.Add(1)
	defer a.openQuestions.Add(-1)
	return a.showDialog(call, q)
}

// showDialog shows an agent's dialog in the main conversation too, where the person is.
func (a *adapter) showDialog(call *hook.Call, q *guard.Question) (choice guard.Choice) {
	self, _ := proc.Find(os.Getpid())
	var err error
	if call.InDaemon {
		choice, err = a.askThroughDaemon(call, dialog{*q, self})
	} else {
		choice, err = askOverSocket(call.Owner, dialog{*q, self})
	}
	offered := slices.ContainsFunc(q.Options, func(o guard.Option) bool { return o.Choice == choice })
	if err != nil || !offered && choice != guard.Dismissed {
		call.NoteTrouble("codex-dialog", "Codex could not show a question; run `agent-guard install codex`, and restart it")
		return guard.Unavailable
	}
	return choice
}

func (a *adapter) askThroughDaemon(call *hook.Call, d dialog) (guard.Choice, error) {
	server, err := dialDaemon(context.Background())
	if err != nil {
		noteSocketTrouble(call, err)
		return "", err
	}
	defer server.close()
	result, err := server.call("mcpServer/tool/call", object{
		"threadId": a.SessionID, "server": install.ServerName, "tool": "ask", "arguments": d,
	})
	return guard.Choice(text(lastOf(field(result, "content")), "text")), err
}
