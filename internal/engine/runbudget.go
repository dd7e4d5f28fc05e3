package engine

import "agent-guard/internal/config"

// hasBudget reports whether the job sets BUDGET_USD itself. Its settings are the last of the layers.
func (r *Run) hasBudget() bool {
	layers := r.Files.Repository
	if len(layers) == 0 {
		return false
	}
	budget := config.Index("BUDGET_USD")
	for key := range layers[len(layers)-1].Values {
		if config.Index(key) == budget {
			return true
		}
	}
	return false
}
