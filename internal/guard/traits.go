package guard

// Traits is what, besides its fingerprint, tells whether a call, a result or a prompt is progress. It holds no text,
// so a replay keeps it for each step.
type Traits struct {
	// Outline is a fingerprint that is also blind to numbers, ids, hashes and temporary names.
	Outline uint32 `json:"outline,omitempty"`
	Marks   Marks  `json:"marks,omitempty"`
}

// Marks is a set of facts about a call or its result.
type Marks uint8
