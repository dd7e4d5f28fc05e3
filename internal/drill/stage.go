package drill

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness"
)

// A Stage is what drills and tests need to know to run one harness against a scripted API. Scripts call tools in
// Claude Code's terms, which a stage translates.
type Stage struct {
	Harness *harness.Harness
	// PreferHooks chooses command hooks in a harness that also takes a plugin.
	PreferHooks bool
	// Marketplace, if set, is a folder or a git URL. The guard is then installed from there, by AddFromMarketplace.
	Marketplace string
	// AddFromMarketplace is set for a harness that can install the guard by itself.
	AddFromMarketplace func(context.Context, *Sandbox) error

	// Route serves the harness's model API.
	Route func(*API, *http.ServeMux)
	// Prepare writes the files that make the harness use the sandbox's API, offline.
	Prepare func(*Sandbox) error
	// Environ returns the variables that do the same.
	Environ func(*Sandbox) []string
	// Trust, if set, takes the step that a user would have to take after `agent-guard install`.
	Trust func(context.Context, *Sandbox) error
	// Close, if set, ends what the client leaves running.
	Close func(*Sandbox)
	// CacheVariable, if set, names the folder into which the client unpacks itself. Sandboxes share Cache, if set.
	CacheVariable, Cache string

	// Headless returns the arguments that run one prompt without a person. They may hold more flags.
	Headless func(prompt string, flags ...string) []string
	// Resume is the flags with which Headless continues the last session.
	Resume []string
	// Interactive returns the arguments that open the terminal interface on a prompt.
	Interactive func(prompt string) []string
	// StopError, if set, is on the standard error of a client that exits with a failure because it was stopped.
	StopError string

	// Plays names the cases that can be played. The default is all for which the harness lacks nothing.
	Plays []string
	// PlaysWithHooks replaces Plays if PreferHooks is set.
	PlaysWithHooks []string
	// Adjust, if set, changes a case for this harness, such as what the guard can promise in it.
	Adjust func(Case) Case
}

// Program is the name of the harness's command.
func (s *Stage) Program() string { return s.Harness.Program }

// Lacks returns what the harness cannot do, guarded as it is on this stage.
func (s *Stage) Lacks() guard.Lacks {
	if s.Harness.UsesHooks(s.PreferHooks) {
		return s.Harness.HookLacks
	}
	return s.Harness.BridgeLacks
}

// WithHooks returns the stage as it is with `agent-guard install --hooks`.
func (s *Stage) WithHooks() *Stage {
	hooked := *s
	hooked.PreferHooks = s.Harness.Plugin != nil && s.Harness.Hooks != nil
	if hooked.PreferHooks {
		// Only a plugin can make its client fail.
		hooked.StopError = ""
	}
	return &hooked
}

// WithMarketplace returns the stage as it is when the harness installs the guard from a folder or a git URL.
func (s *Stage) WithMarketplace(source string) (*Stage, error) {
	if s.AddFromMarketplace == nil || s.PreferHooks {
		return nil, errors.New("a marketplace holds only the mod for claude-code")
	}
	listed := *s
	listed.Marketplace = source
	if strings.Contains(source, ":") {
		return &listed, nil
	}
	// The client runs in another folder, and would take a name that is no folder for a repository on GitHub.
	_, err := os.Stat(filepath.Join(source, ".claude-plugin", "marketplace.json"))
	if err == nil {
		listed.Marketplace, err = filepath.Abs(source)
	}
	return &listed, err
}

// Cases returns those that can be played on the stage.
func (s *Stage) Cases() (cases []Case) {
	names := s.Plays
	if s.PreferHooks {
		names = s.PlaysWithHooks
	}
	for _, c := range Cases() {
		if names != nil && !slices.Contains(names, c.Name) || c.startsAgents && s.Lacks().Agents {
			continue
		}
		if s.Adjust != nil {
			c = s.Adjust(c)
		}
		cases = append(cases, c)
	}
	return cases
}
