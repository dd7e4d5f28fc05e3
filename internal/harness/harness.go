// Package harness is what the rest of the program needs from a coding agent's host. Each one has a package below this.
package harness

import (
	"context"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// Harness is all that is particular to one host.
type Harness interface {
	transcript.Source

	// Name is how commands and the journal name it.
	Name() string
	// Found reports whether it is installed on this machine.
	Found() bool

	// Install hooks the binary in, and reports whether that changed anything.
	Install(ctx context.Context, binary string) (changed bool, err error)
	// Uninstall undoes Install, and reports whether that changed anything.
	Uninstall() (changed bool, err error)
	// Installed reports whether the guard has been hooked in, whether or not that works.
	Installed() bool
	// Check returns whatever keeps the harness from calling the guard.
	Check(ctx context.Context) []Finding
	// Settings returns the guard's settings that are given in the harness's own files.
	Settings() []config.Layer

	// ProtectedPaths returns the patterns of the files with which one run could steer the next: relative to a work tree, or absolute.
	ProtectedPaths() []string
	// Program is the name of its command.
	Program() string

	// Process describes the harness's process, from inside a child of it.
	Process() Process
	// Translate completes an event from the harness's adapter.
	Translate(*guard.Event)
}

// Hooked is a harness that runs `agent-guard hook` for each event.
type Hooked interface {
	// Hook returns the adapter for one call, and what the harness cannot do.
	Hook() (hook.Adapter, guard.Lacks)
}

// Process is what a harness's process tells through its environment.
type Process struct {
	// Folder is its configuration folder, which stands for the account.
	Folder string
	// HasAPIKey means that it is billed through an API key.
	HasAPIKey bool
	// FromDaemon means that its environment is a daemon's, so that a mark in it means nothing.
	FromDaemon bool
	// Lacks is what its adapter on the bridge cannot do.
	Lacks guard.Lacks
}

// Finding is a problem and its remedy.
type Finding struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix,omitempty"`
}
