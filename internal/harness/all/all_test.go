package all

import (
	"slices"
	"testing"

	"agent-guard/internal/drill"
)

func TestEveryHarnessIsCompletelyDescribed(t *testing.T) {
	for _, stage := range Stages {
		h := stage.Harness
		for claim, holds := range map[string]bool{
			"its names are its own":          Named(h.Name) == h && Named(h.Program) == h,
			"it has its folders":             h.ConfigDir != nil && h.ProtectedPaths != nil,
			"it has a plugin or hooks":       h.Plugin != nil || h.Hooks != nil,
			"hooks come with an adapter":     (h.Hooks == nil) == (h.NewAdapter == nil),
			"its hooks call it by name":      h.Hooks == nil || h.Hooks.Harness == h.Name,
			"its events can be translated":   h.Translate != nil,
			"its transcripts can be read":    h.Transcripts != nil && h.ReadTranscript != nil,
			"its stage can be set up":        stage.Route != nil && stage.Prepare != nil && stage.Environ != nil,
			"its stage can start its client": stage.Headless != nil && stage.Interactive != nil && stage.Resume != nil,
		} {
			if !holds {
				t.Errorf("%s: it is not so that %s", h.Name, claim)
			}
		}
		for _, name := range slices.Concat(stage.Plays, stage.PlaysWithHooks) {
			if !slices.ContainsFunc(drill.Cases(), func(c drill.Case) bool { return c.Name == name }) {
				t.Errorf("%s: there is no case %q", h.Name, name)
			}
		}
	}
}
