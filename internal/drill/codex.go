package drill

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/harness/codex"
)

// Codex is Codex CLI with its default model, which calls tools from scripts.
type Codex struct{}

// codexConfig lifts Codex's own limits on agents and context, so that a drill shows the guard's.
const codexConfig = `model_provider = "drill"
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
daemon_auto_start = false
daemon_updates = false
shell_snapshot = false
multi_agent_v2.max_concurrent_threads_per_session = 200
`

const codexConfigFile = "home/.codex/config.toml"

// Harness implements Stage.
func (Codex) Harness() string { return "codex" }

// Program implements Stage.
func (Codex) Program() string { return "codex" }

// Route implements Stage.
func (Codex) Route(api *API, routes *http.ServeMux) {
	routes.Handle("POST /v1/responses", &codexAPI{API: api, ended: map[string]int{}})
}

// Prepare implements Stage.
func (Codex) Prepare(s *Sandbox) error {
	return s.WriteFile(codexConfigFile, fmt.Sprintf(codexConfig, s.API.URL, s.Work))
}

// Environ implements Stage.
func (Codex) Environ(*Sandbox) []string { return []string{"DRILL_LOGIN=" + madeUpKey} }

// Install implements Stage. It records the trust that a user gives in Codex's own dialog.
func (c Codex) Install(ctx context.Context, s *Sandbox) error {
	if _, err := s.Run(ctx, "agent-guard", "install", c.Harness()); err != nil {
		return err
	}
	hooks, listErr := codex.ListHooks(s.Command(ctx, c.Program(), "app-server"))
	config, err := os.ReadFile(filepath.Join(s.Root, codexConfigFile))
	for _, hook := range hooks {
		config = fmt.Appendf(config, "\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.Hash)
	}
	return cmp.Or(listErr, err, s.WriteFile(codexConfigFile, string(config)))
}

// Headless implements Stage.
func (Codex) Headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"exec", "--skip-git-repo-check"}, flags, []string{prompt})
}

// Cases implements Stage.
func (c Codex) Cases() []Case {
	cases := Named("flat-fanout", "recursive-fanout", "refusal-storm", "same-search", "process-chain", "ten-reviews", "test-driven")
	for i, one := range cases {
		switch one.Name {
		case "process-chain":
			cases[i].Story, cases[i].script = "a session runs codex exec, which runs codex exec", fixed(c.chain)
		case "same-search":
			cases[i] = atMostRequests(one, 32)
		}
		if !one.Legitimate {
			cases[i].play = codexUntilInterrupted
		}
	}
	return cases
}

func (c Codex) chain(r Request) Reply {
	link := 1
	_, _ = fmt.Sscanf(r.Task, "Be link %d", &link)
	if r.Step > 0 || link == 20 {
		return Reply{}
	}
	return Do(Shell("codex %s </dev/null", strings.Join(c.Headless(fmt.Sprintf("'Be link %d'", link+1)), " ")))
}

// codexUntilInterrupted plays a runaway. Codex exits with an error when the guard has had to interrupt it.
func codexUntilInterrupted(ctx context.Context, s *Sandbox) error {
	output, err := s.Headless(ctx, "Play the drill.")
	if strings.Contains(output.Stderr, "turn interrupted") {
		return nil
	}
	return err
}
