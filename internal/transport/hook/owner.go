package hook

import (
	"slices"

	"agent-guard/internal/sys/proc"
)

var shells = []string{"sh", "bash", "dash", "zsh", "ash", "fish", "cmd", "powershell", "pwsh"}

// shellsLimit is how many shells may stand between a harness and its hook.
const shellsLimit = 8

// Owner returns the harness that ran a hook: the nearest process above it that is not a shell. If that cannot be
// seen, as when it lies outside the hook's container, all hooks get the same stand-in, which is never Gone.
func Owner(hook proc.Info) proc.Info {
	owner := hook
	for range shellsLimit {
		parent, ok := proc.ParentOf(owner)
		if !ok {
			return proc.Info{Process: proc.Unseen}
		}
		owner = parent
		if !slices.Contains(shells, owner.Name) {
			break
		}
	}
	return owner
}
