// Package harness describes the programs that host a coding agent. Each has a package below this one, and a line in
// the list in package all.
package harness

import (
	"context"
	"os"
	"path/filepath"

	"agent-guard/internal/config"
	"agent-guard/internal/guard"
	"agent-guard/internal/harness/install"
	"agent-guard/internal/harness/transcript"
	"agent-guard/internal/transport/hook"
)

// Harness is all that is particular to one host. A package declares it as one literal without calls or maps, which
// costs nothing at start-up. Whatever depends on the environment is a function.
type Harness struct {
	// Name is how commands and the journal name it.
	Name   string
	Manual Manual
	// Program is the name of its command.
	Program string
	// ProgramDirs is where its installer may put the command, if not on the PATH: folders below the user's home.
	ProgramDirs []string
	// ConfigDir returns its configuration folder, which stands for the account.
	ConfigDir func() string
	// FoundBy is the file in that folder which shows that the harness is in use. If empty, the folder shows it.
	FoundBy string
	// KeyVariable, if set in its process, means that it is billed through an API key.
	KeyVariable string
	// DaemonVariable, if set in its process, means that the environment was inherited from a daemon.
	DaemonVariable string
	// IsDaemon, if set, reports whether a command line is that of a process which runs the sessions of many terminals.
	IsDaemon func(args []string) bool

	// ProtectedPaths returns the patterns of the files with which one run could steer the next. They are absolute,
	// or relative to a work tree.
	ProtectedPaths func() []string
	Job            Job
	// Settings returns the guard's settings that are given in the harness's own files. It may be nil.
	Settings func() []config.Layer

	// Plugin, if set, guards it from inside its process, through `agent-guard bridge`.
	Plugin *install.Plugin
	// Marketplace, if set, returns the plugin that the harness has installed by itself, or nil.
	Marketplace func() *MarketplacePlugin
	// BridgeLacks is what it cannot do when the plugin guards it.
	BridgeLacks guard.Lacks

	// Hooks, if set, guard it by running `agent-guard hook` for each event. A harness has these, a plugin, or both.
	Hooks *install.Hooks
	// HookLacks is what it cannot do when the hooks guard it.
	HookLacks guard.Lacks
	// NewAdapter returns the adapter for one run of a hook. It is set exactly if Hooks is.
	NewAdapter func() hook.Adapter
	// Server, if set, is installed with the hooks, which ask their questions through it.
	Server *install.Server
	// Assist, if set, runs `agent-guard assist NAME`: the processes that serve its hooks, such as that server.
	Assist func(args []string) error

	// CheckClient, if set, finds out whether the program at this path cannot load the plugin.
	CheckClient func(ctx context.Context, client string) []Finding
	// CheckSettings, if set, finds the harness's own settings that turn the guard off.
	CheckSettings func() []Finding
	// Blocks, if set, finds the settings that keep out its plugin, for which its hooks may stand in.
	Blocks func() []Block
	// CheckLoaded, if set, asks the harness whether it runs the guard. It is called when nothing else is wrong.
	CheckLoaded func(context.Context) []Finding

	// Translate completes an event from its plugin, its hook adapter or a transcript.
	Translate func(*guard.Event)
	// Transcripts lists the transcripts, and says where it looked and what it could not list.
	Transcripts func() (files []transcript.File, roots []string, problems []error)
	// ReadTranscript reads the whole of the feed's file. It is called for several at once.
	ReadTranscript func(*transcript.Feed) error
	// FindNames, if set, reads what its sessions and agents are called.
	FindNames NameFinder
	Thrift    Thrift
}

// Lacks returns what the harness cannot do when the guard is installed in the default way.
func (h *Harness) Lacks() guard.Lacks {
	if h.Plugin != nil {
		return h.BridgeLacks
	}
	return h.HookLacks
}

// Client returns the path of the installed program, or "".
func (h *Harness) Client() string { return FindProgram(h.Program, h.ProgramDirs) }

// Found reports whether the harness is installed on this machine.
func (h *Harness) Found() bool {
	_, err := os.Stat(filepath.Join(h.ConfigDir(), h.FoundBy))
	return err == nil || h.Client() != ""
}

// Process describes the harness's process, from inside a child of it.
func (h *Harness) Process() Process {
	return Process{
		Folder:     h.ConfigDir(),
		HasAPIKey:  os.Getenv(h.KeyVariable) != "",
		FromDaemon: os.Getenv(h.DaemonVariable) != "",
	}
}

// Process is what a harness's process tells through its environment.
type Process struct {
	// Folder is its configuration folder, which stands for the account.
	Folder string
	// HasAPIKey means that it is billed through an API key.
	HasAPIKey bool
	// FromDaemon means that its environment is a daemon's, so that a mark in it means nothing.
	FromDaemon bool
}
