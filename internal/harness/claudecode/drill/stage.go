// Package drill runs Claude Code against a scripted API.
package drill

import (
	"context"
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/claudecode"
)

// Stage is Claude Code.
var Stage = drill.Stage{
	Harness:     &claudecode.Harness,
	Route:       route,
	Prepare:     prepare,
	Environ:     environ,
	Headless:    headless,
	Resume:      []string{"--continue"},
	Interactive: interactive,
	StopError:   "agent-guard: this run has failed",
	PlaysWithHooks: []string{
		"flat-fanout", "recursive-fanout", "six-sessions-race", "refusal-storm", "same-search", "process-chain",
		"ten-reviews", "test-driven", "debugger",
	},
	AddFromMarketplace: addFromMarketplace,
}

// ClientFlags let a script's calls run without a permission prompt.
var ClientFlags = []string{"--permission-mode", "acceptEdits", "--allowedTools=Bash,Agent,Workflow,Read,Edit,Write"}

func prepare(s *drill.Sandbox) error {
	return s.WriteJSON(".claude.json", wire.Object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  wire.Object{"approved": []string{drill.MadeUpKey}},
		"projects":               wire.Object{s.Work: wire.Object{"hasTrustDialogAccepted": true}},
	})
}

func addFromMarketplace(ctx context.Context, s *drill.Sandbox) error {
	_, err := s.Run(ctx, s.Stage.Program(), "plugin", "marketplace", "add", s.Stage.Marketplace)
	if err == nil {
		_, err = s.Run(ctx, s.Stage.Program(), "plugin", "install", claudecode.MarketplaceID)
	}
	return err
}

func environ(s *drill.Sandbox) []string {
	login := "ANTHROPIC_API_KEY="
	if s.OnPlan {
		login = "CLAUDE_CODE_OAUTH_TOKEN="
	}
	return []string{
		login + drill.MadeUpKey, "ANTHROPIC_BASE_URL=" + s.API.URL, "CLAUDE_CODE_TMPDIR=" + s.Temp,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	}
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat(ClientFlags, flags, []string{"-p", prompt})
}

func interactive(prompt string) []string { return slices.Concat(ClientFlags, []string{prompt}) }
