package engine

import "agent-guard/internal/guard"

// SetLacks replaces what the caller lacks, for the events that are still to be decided. A harness's mode may be known
// only from its memo.
func (t *Tx) SetLacks(lacks guard.Lacks) { t.caller.Lacks = lacks }
