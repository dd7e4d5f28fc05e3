package drill

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
)

// Gemini is Gemini CLI.
type Gemini struct{}

// Harness implements Stage.
func (Gemini) Harness() string { return "gemini" }

// Program implements Stage.
func (Gemini) Program() string { return "gemini" }

// Route implements Stage.
func (Gemini) Route(api *API, routes *http.ServeMux) {
	routes.HandleFunc("POST /v1beta/models/{call}", api.serveGemini)
}

// Prepare implements Stage. The client's own loop detector is off, so that a drill shows what the guard does.
func (Gemini) Prepare(s *Sandbox) error {
	return s.WriteJSON(".gemini/settings.json", object{
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"model":     object{"name": "gemini-3.8-flash", "disableLoopDetection": true},
		"tools":     object{"useRipgrep": false},
	})
}

// Environ implements Stage.
func (Gemini) Environ(s *Sandbox) []string {
	return []string{
		"GEMINI_API_KEY=" + madeUpKey, "GOOGLE_GEMINI_BASE_URL=" + s.API.URL, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
		"GEMINI_CLI_CUSTOM_HEADERS=" + geminiSessionHeader + ":" + rand.Text(),
	}
}

// Install implements Stage.
func (g Gemini) Install(ctx context.Context, s *Sandbox) error {
	_, err := s.Run(ctx, "agent-guard", "install", g.Harness())
	return err
}

// Headless implements Stage.
func (Gemini) Headless(prompt string, flags ...string) []string {
	return slices.Concat([]string{"--approval-mode", "yolo"}, flags, []string{"-p", prompt})
}

// Cases implements Stage.
func (Gemini) Cases() []Case {
	return Named("flat-fanout", "refusal-storm", "same-search", "ten-reviews", "test-driven", "debugger")
}
