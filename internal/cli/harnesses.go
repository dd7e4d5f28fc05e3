package cli

import (
	"slices"
	"strings"

	"agent-guard/internal/harness"
	"agent-guard/internal/harness/all"
)

func harnessNames() string {
	var names []string
	for _, h := range all.Harnesses() {
		names = append(names, h.Name)
	}
	return strings.Join(names, ", ")
}

func notAHarness(name string) error {
	return usageError("%.40q is not a harness; choose from %s", name, harnessNames())
}

// chooseHarnesses returns the named harnesses or, with no names, those that match.
func chooseHarnesses(names []string, matches func(*harness.Harness) bool) ([]*harness.Harness, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(all.Harnesses(), func(h *harness.Harness) bool { return !matches(h) }), nil
	}
	chosen := make([]*harness.Harness, len(names))
	for i, name := range names {
		chosen[i] = all.Named(name)
		if chosen[i] == nil {
			return nil, notAHarness(name)
		}
	}
	return chosen, nil
}
