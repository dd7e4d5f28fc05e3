// Package drill runs Gemini CLI against a scripted API.
package drill

import (
	"crypto/rand"
	"slices"

	"agent-guard/internal/drill"
	"agent-guard/internal/drill/wire"
	"agent-guard/internal/harness/gemini"
)

// Stage is Gemini CLI.
var Stage = drill.Stage{
	Harness:     &gemini.Harness,
	Route:       route,
	Prepare:     prepare,
	Environ:     environ,
	Headless:    headless,
	Resume:      []string{"-r", "latest"},
	Interactive: interactive,
	Plays:       []string{"flat-fanout", "refusal-storm", "same-search", "ten-reviews", "test-driven", "debugger"},
}

// prepare turns the client's own loop detector off, so that a drill shows what the guard does.
func prepare(s *drill.Sandbox) error {
	return s.WriteJSON(".gemini/settings.json", wire.Object{
		"security":  wire.Object{"auth": wire.Object{"selectedType": "gemini-api-key"}},
		"privacy":   wire.Object{"usageStatisticsEnabled": false},
		"telemetry": wire.Object{"enabled": false},
		"general":   wire.Object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"model":     wire.Object{"name": "gemini-3.8-flash", "disableLoopDetection": true},
		"tools":     wire.Object{"useRipgrep": false},
	})
}

func environ(s *drill.Sandbox) []string {
	return []string{
		"GEMINI_API_KEY=" + drill.MadeUpKey, "GOOGLE_GEMINI_BASE_URL=" + s.API.URL,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
		"GEMINI_CLI_CUSTOM_HEADERS=" + sessionHeader + ":" + rand.Text(),
	}
}

func headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"--approval-mode", "yolo"}, flags, []string{"-p", prompt})
}

func interactive(prompt string) []string { return []string{"--approval-mode", "yolo", "-i", prompt} }
