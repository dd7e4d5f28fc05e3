package harness

import (
	"context"
	"fmt"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/install"
)

// Finding is a problem and its remedy.
type Finding = install.Finding

// Install hooks the binary in, and reports whether that changed anything. A harness that can take both a plugin and
// command hooks gets the plugin, unless preferHooks is set. If a setting keeps the plugin out, it gets both.
func (h *Harness) Install(ctx context.Context, binary string, preferHooks bool) (changed bool, err error) {
	if h.UsesHooks(preferHooks) {
		return h.installHooks(binary)
	}
	if findings := h.checkClient(ctx); len(findings) > 0 {
		return false, fmt.Errorf("%s; %s", findings[0].Problem, findings[0].Fix)
	}
	changed, err = h.installPlugin(binary)
	if _, needsHooks := h.HooksStandIn(); err != nil || !needsHooks {
		return changed, err
	}
	hooked, err := h.installHooks(binary)
	return changed || hooked, err
}

func (h *Harness) installHooks(binary string) (changed bool, err error) {
	changed, err = h.Hooks.Install(binary)
	if err != nil || h.Server == nil {
		return changed, err
	}
	added, err := h.Server.Install(binary)
	return changed || added, err
}

// UsesHooks reports whether Install would choose command hooks.
func (h *Harness) UsesHooks(preferHooks bool) bool {
	return h.Hooks != nil && (preferHooks || h.Plugin == nil)
}

// Uninstall undoes Install, and reports whether that changed anything.
func (h *Harness) Uninstall() (changed bool, err error) {
	var unplugged, unhooked, unlisted bool
	if h.Plugin != nil {
		unplugged, err = h.Plugin.Uninstall()
	}
	if h.Hooks != nil && err == nil {
		unhooked, err = h.Hooks.Uninstall()
	}
	if h.Server != nil && err == nil {
		unlisted, err = h.Server.Uninstall()
	}
	return err == nil && (unplugged || unhooked || unlisted), err
}

// Installed reports whether the guard has been hooked in, whether or not that works.
func (h *Harness) Installed() bool {
	return h.hasPlugin() || h.hasHooks() || h.FromMarketplace() != nil
}

// InstalledBridgeLacks is BridgeLacks, and what the plugin cannot do because a part of it is not installed.
func (h *Harness) InstalledBridgeLacks() guard.Lacks {
	lacks := h.BridgeLacks
	if h.Plugin != nil && h.Plugin.LacksListing() {
		lacks.Dialog = true
		lacks.Slash = true
	}
	return lacks
}

func (h *Harness) hasPlugin() bool { return h.Plugin != nil && h.Plugin.Installed() }

func (h *Harness) hasHooks() bool { return h.Hooks != nil && h.Hooks.Binary() != "" }

// Check returns whatever keeps the harness from calling the guard.
func (h *Harness) Check(ctx context.Context) []Finding {
	findings := append(h.checkFiles(ctx), h.checkBlocks()...)
	if h.CheckSettings != nil {
		findings = append(findings, h.CheckSettings()...)
	}
	if len(findings) == 0 && h.CheckLoaded != nil {
		findings = h.CheckLoaded(ctx)
	}
	if h.Server != nil && h.hasHooks() {
		findings = append(findings, h.Server.Check(h.Hooks.Binary())...)
	}
	return findings
}

func (h *Harness) checkFiles(ctx context.Context) []Finding {
	if h.Plugin == nil {
		return h.Hooks.Check(h.Name)
	}
	if !h.hasHooks() {
		return append(h.checkPlugin(), h.checkClient(ctx)...)
	}
	findings := h.Hooks.Check(h.Name + " --hooks")
	if h.hasPlugin() {
		findings = append(findings, h.Plugin.Check(h.Name)...)
	}
	return findings
}

func (h *Harness) checkClient(ctx context.Context) []Finding {
	if h.CheckClient == nil {
		return nil
	}
	return h.CheckClient(ctx, h.Client())
}
