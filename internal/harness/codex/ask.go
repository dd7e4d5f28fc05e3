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

// Only an MCP server can open a dialog in Codex. A hook has the daemon call the guard's own, which is in dialog.go.

// dialogServer may take as long to answer as a hook.
var dialogServer = install.Server{
	Harness: name,
	Path:    settingsPath,
	Args:    []string{"assist", name, "dialog"},
	Timeout: hook.Timeout,
}

func settingsPath() string { return filepath.Join(configDir(), "config.toml") }

// canAsk reports whether a dialog would be shown. Where approvals are turned off, Codex declines every one itself.
func (a *adapter) canAsk(call *hook.Call) bool {
	return call.InDaemon && a.Permissions != "bypassPermissions"
}

// Ask implements hook.Asker. An agent's question is shown in the main conversation too, where the person is.
func (a *adapter) Ask(call *hook.Call, q *guard.Question) guard.Choice {
	server, err := dialDaemon(context.Background())
	if err != nil {
		noteSocketTrouble(call, err)
		return guard.Unavailable
	}
	defer server.close()
	self, _ := proc.Find(os.Getpid())
	result, err := server.call("mcpServer/tool/call", object{
		"threadId": a.SessionID, "server": install.ServerName, "tool": "ask", "arguments": dialog{*q, self},
	})
	choice := guard.Choice(text(lastOf(field(result, "content")), "text"))
	offered := slices.ContainsFunc(q.Options, func(o guard.Option) bool { return o.Choice == choice })
	if err != nil || !offered && choice != guard.Dismissed {
		call.NoteTrouble("codex-dialog", "Codex could not show a question; run `agent-guard install codex`, and restart it")
		return guard.Unavailable
	}
	return choice
}
