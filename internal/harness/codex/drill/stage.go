// Package drill runs Codex CLI against a scripted API.
package drill

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness/codex"
	"agent-guard/internal/sys/proc"
)

// Stage is Codex CLI with its default model, which calls tools from scripts.
var Stage = drill.Stage{
	Harness:     &codex.Harness,
	Route:       route,
	Prepare:     prepare,
	Environ:     environ,
	Trust:       trust,
	Close:       endDaemon,
	Headless:    headless,
	Resume:      []string{"resume", "--last"},
	Interactive: interactive,
	StopError:   "turn interrupted",
	Plays: []string{
		"flat-fanout", "recursive-fanout", "refusal-storm", "same-search", "process-chain", "ten-reviews", "test-driven",
	},
	Adjust: adjust,
}

// config lifts Codex's own limits on agents and context, so that a drill shows the guard's.
const config = `model_provider = "drill"
model_context_window = 1000000
model_auto_compact_token_limit = 900000
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
allow_login_shell = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[model_providers.drill]
name = "drill"
base_url = "%s/v1"
env_key = "DRILL_LOGIN"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.%q]
trust_level = "trusted"

[features]
apps = false
remote_plugin = false
plugins = false
daemon_updates = false
shell_snapshot = false
multi_agent_v2.max_concurrent_threads_per_session = 200
`

const configFile = "home/.codex/config.toml"

func prepare(s *drill.Sandbox) error {
	return s.WriteFile(configFile, fmt.Sprintf(config, s.API.URL, s.Work))
}

func environ(*drill.Sandbox) []string { return []string{"DRILL_LOGIN=" + drill.MadeUpKey} }

// trust records what a user gives in Codex's own dialog.
func trust(ctx context.Context, s *drill.Sandbox) error {
	hooks, err := codex.ListHooks(s.Command(ctx, codex.Harness.Program, "app-server"))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(s.Root, configFile))
	if err != nil {
		return err
	}
	for _, hook := range hooks {
		text = fmt.Appendf(text, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.Hash)
	}
	return s.WriteFile(configFile, string(text))
}

// endDaemon ends the processes that outlive a terminal: the sandbox's daemon and its updater.
func endDaemon(s *drill.Sandbox) {
	for _, file := range []string{"daemon-updater.pid", "daemon.pid"} {
		record, _ := os.ReadFile(filepath.Join(s.Home, ".codex", "app-server-daemon", file))
		pid := int(gjson.GetBytes(record, "pid").Int())
		if args := proc.Args(pid); len(args) == 0 || !strings.HasPrefix(args[0], s.Root) {
			continue
		}
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	// The sockets lie outside the sandbox.
	links, _ := filepath.Glob(filepath.Join(s.Home, ".codex", "app-server-*", "*.sock"))
	for _, link := range links {
		if socket, err := os.Readlink(link); err == nil {
			_ = os.Remove(socket)
		}
	}
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"exec", "--skip-git-repo-check"}, flags, []string{prompt})
}

func interactive(prompt string) []string { return []string{prompt} }

func adjust(c drill.Case) drill.Case {
	switch c.Name {
	case "process-chain":
		c.Story = "a session runs codex exec, which runs codex exec"
	case "same-search":
		return drill.AtMostRequests(c, 32)
	}
	return c
}
