package guard

// Unpriced is the unattended work on models that have no price. Tokens stand in for its dollars.
type Unpriced struct {
	Tokens Series `json:"tokens,omitempty"`
	// Models is the latest such models, by the names in their requests.
	Models []string `json:"models,omitempty"`
}
