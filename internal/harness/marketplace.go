package harness

// MarketplacePlugin is the guard as a harness has installed it from a marketplace. The harness owns its files.
type MarketplacePlugin struct {
	Version string
	// Launcher is the program that runs its binary.
	Launcher string
	// Prevails means that the harness does not load the plugin that Install writes, even while this one is disabled.
	Prevails bool
	// Everywhere means that it was installed for all of the user's projects.
	Everywhere bool
	// Removal is the command that removes it.
	Removal string
}

// FromMarketplace returns the plugin that the harness has for the current folder, or nil.
func (h *Harness) FromMarketplace() *MarketplacePlugin {
	if h.Marketplace == nil {
		return nil
	}
	return h.Marketplace()
}

// InstalledEverywhere reports whether the guard has been hooked in for all folders, and not only for a project's.
func (h *Harness) InstalledEverywhere() bool {
	theirs := h.FromMarketplace()
	return h.hasPlugin() || h.hasHooks() || theirs != nil && theirs.Everywhere
}

// installPlugin writes nothing that a marketplace's plugin would keep out of every session. Files that are there
// already are kept up to date, since they take over when that is removed.
func (h *Harness) installPlugin(binary string) (changed bool, err error) {
	if theirs := h.FromMarketplace(); theirs != nil && theirs.Prevails && theirs.Everywhere && !h.hasPlugin() {
		return false, nil
	}
	return h.Plugin.Install(binary)
}

// checkPlugin does not miss the plugin's files where a marketplace's take their place.
func (h *Harness) checkPlugin() []Finding {
	if !h.hasPlugin() && h.FromMarketplace() != nil {
		return nil
	}
	return h.Plugin.Check(h.Name)
}
