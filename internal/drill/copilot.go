package drill

import (
	"context"
	"net/http"
	"slices"
)

// Copilot is GitHub Copilot CLI.
type Copilot struct {
	// Cache, if set, is where sandboxes share the 235 MB that Copilot unpacks on its first run.
	Cache string
}

// Harness implements Stage.
func (Copilot) Harness() string { return "copilot" }

// Program implements Stage.
func (Copilot) Program() string { return "copilot" }

// Route implements Stage.
func (Copilot) Route(api *API, routes *http.ServeMux) {
	routes.HandleFunc("POST /v1/chat/completions", api.copilotServe)
}

// Prepare implements Stage.
func (Copilot) Prepare(s *Sandbox) error {
	return s.WriteJSON(".copilot/config.json", object{"trustedFolders": []string{s.Work}})
}

// Environ implements Stage. The window is large so that no case is compacted.
func (c Copilot) Environ(s *Sandbox) []string {
	env := []string{
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=claude-sonnet-4.6", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=1000000",
		"COPILOT_PROVIDER_BASE_URL=" + s.API.URL + "/v1", "COPILOT_PROVIDER_API_KEY=" + madeUpKey,
	}
	if c.Cache != "" {
		env = append(env, "COPILOT_PKG_CACHE_HOME="+c.Cache)
	}
	return env
}

// Install implements Stage.
func (c Copilot) Install(ctx context.Context, s *Sandbox) error {
	_, err := s.Run(ctx, "agent-guard", "install", c.Harness())
	return err
}

// Headless implements Stage.
func (Copilot) Headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"--allow-all-tools"}, flags, []string{"-p", prompt})
}

// Cases implements Stage.
func (Copilot) Cases() []Case {
	return Named("flat-fanout", "recursive-fanout", "six-sessions-race", "refusal-storm", "same-search", "ten-reviews", "test-driven", "debugger")
}
