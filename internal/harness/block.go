package harness

import "slices"

// Block is a setting of the harness that keeps it from running the guard's plugin.
type Block struct {
	File, Setting string
	// Hooks means that it runs no command hooks either.
	Hooks bool
	Fix   string
}

// String says what the setting does.
func (b Block) String() string {
	if b.Hooks {
		return b.File + " sets " + b.Setting + ", which turns mods and hooks off"
	}
	return b.File + " sets " + b.Setting + ", which turns the mod off"
}

func (h *Harness) blocks() []Block {
	if h.Blocks == nil {
		return nil
	}
	return h.Blocks()
}

// HooksStandIn returns the setting for which command hooks must do the plugin's work, if there is one and they can.
func (h *Harness) HooksStandIn() (Block, bool) {
	blocks := h.blocks()
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(b Block) bool { return b.Hooks }) {
		return Block{}, false
	}
	return blocks[0], true
}

// checkBlocks finds the settings under which nothing that is installed runs.
func (h *Harness) checkBlocks() (findings []Finding) {
	if block, ok := h.HooksStandIn(); ok {
		if h.hasHooks() {
			return nil
		}
		fix := "run `agent-guard install " + h.Name + "`, which then uses command hooks"
		return []Finding{{Problem: "sessions are unguarded: " + block.String(), Fix: fix}}
	}
	for _, block := range h.blocks() {
		if block.Hooks {
			findings = append(findings, Finding{Problem: "sessions are unguarded: " + block.String(), Fix: block.Fix})
		}
	}
	return findings
}
