package cli

import (
	"slices"
	"strings"

	"agent-guard/internal/drill"
	"agent-guard/internal/harness"
	"agent-guard/internal/harness/claudecode"
	"agent-guard/internal/harness/codex"
	"agent-guard/internal/harness/copilot"
	"agent-guard/internal/harness/gemini"
	"agent-guard/internal/harness/opencode"
)

var (
	harnesses = []harness.Harness{claudecode.Harness{}, codex.Harness{}, gemini.Harness{}, opencode.Harness{}, copilot.Harness{}}
	stages    = []drill.Stage{drill.ClaudeCode{}, drill.Codex{}, drill.Gemini{}, drill.Opencode{}, drill.Copilot{}}
)

func harnessNamed(name string) harness.Harness {
	if i := slices.IndexFunc(harnesses, func(h harness.Harness) bool {
		return strings.EqualFold(h.Name(), name) || strings.EqualFold(h.Program(), name)
	}); i >= 0 {
		return harnesses[i]
	}
	return nil
}

func harnessNames() string {
	names := make([]string, len(harnesses))
	for i, h := range harnesses {
		names[i] = h.Name()
	}
	return strings.Join(names, ", ")
}

// chooseHarnesses returns the named harnesses or, with no names, those that match.
func chooseHarnesses(names []string, matches func(harness.Harness) bool) ([]harness.Harness, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(harnesses), func(h harness.Harness) bool { return !matches(h) }), nil
	}
	chosen := make([]harness.Harness, len(names))
	for i, name := range names {
		if chosen[i] = harnessNamed(name); chosen[i] == nil {
			return nil, usageError("%.40q is not a harness; choose from %s", name, harnessNames())
		}
	}
	return chosen, nil
}
