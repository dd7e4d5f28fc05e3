package drill

import (
	"context"
	"net/http"
	"slices"
)

// A Stage is what a drill needs to know of one harness. Scripts call tools in Claude Code's terms, which a
// stage translates.
type Stage interface {
	// Harness is the name under which the guard installs into it, and Program that of its command.
	Harness() string
	Program() string
	// Route serves the harness's model API.
	Route(*API, *http.ServeMux)
	// Prepare writes the files that make the harness use the sandbox's API, offline.
	Prepare(*Sandbox) error
	// Environ is the variables that do the same.
	Environ(*Sandbox) []string
	// Install hooks the guard in, with any step that a user would have to take.
	Install(context.Context, *Sandbox) error
	// Headless is the arguments that run one prompt without a person. They may hold more flags.
	Headless(prompt string, flags ...string) []string
	// Cases is those that can be played in the harness, with what the guard promises there.
	Cases() []Case
}

// ClaudeCode is Claude Code, guarded through the mod or through command hooks.
type ClaudeCode struct{ Hooks bool }

// ClientFlags let a script's calls run in Claude Code without a permission prompt.
var ClientFlags = []string{"--permission-mode", "acceptEdits", "--allowedTools=Bash,Agent,Workflow,Read,Edit,Write"}

// Harness implements Stage.
func (ClaudeCode) Harness() string { return "claude-code" }

// Program implements Stage.
func (ClaudeCode) Program() string { return "claude" }

// Route implements Stage.
func (ClaudeCode) Route(api *API, routes *http.ServeMux) {
	routes.HandleFunc("POST /v1/messages", api.serveMessages)
}

// Prepare implements Stage.
func (ClaudeCode) Prepare(s *Sandbox) error {
	return s.WriteJSON(".claude.json", object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{madeUpKey}},
		"projects":               object{s.Work: object{"hasTrustDialogAccepted": true}},
	})
}

// Environ implements Stage.
func (ClaudeCode) Environ(s *Sandbox) []string {
	login := "ANTHROPIC_API_KEY="
	if s.OnPlan {
		login = "CLAUDE_CODE_OAUTH_TOKEN="
	}
	return []string{
		login + madeUpKey, "ANTHROPIC_BASE_URL=" + s.API.URL, "CLAUDE_CODE_TMPDIR=" + s.Temp,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	}
}

// Install implements Stage.
func (c ClaudeCode) Install(ctx context.Context, s *Sandbox) error {
	args := []string{"install", c.Harness()}
	if c.Hooks {
		args = append(args, "--hooks")
	}
	_, err := s.Run(ctx, "agent-guard", args...)
	return err
}

// Headless implements Stage.
func (ClaudeCode) Headless(prompt string, flags ...string) []string {
	return slices.Concat(ClientFlags, flags, []string{"-p", prompt})
}

// Cases implements Stage.
func (c ClaudeCode) Cases() []Case {
	if c.Hooks {
		return Named("flat-fanout", "recursive-fanout", "six-sessions-race", "refusal-storm", "same-search", "process-chain", "ten-reviews", "test-driven", "debugger")
	}
	return Cases()
}

// Named returns some of Cases.
func Named(names ...string) []Case {
	return slices.DeleteFunc(Cases(), func(c Case) bool { return !slices.Contains(names, c.Name) })
}
