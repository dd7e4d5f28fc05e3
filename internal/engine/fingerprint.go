package engine

import (
	"os"
	"sync"

	"agent-guard/internal/guard/fingerprint"
)

// lookUpHasher is apart from the one for events, since names are looked up beside the engine's own work.
type lookUpHasher struct {
	sync.Mutex
	hasher *fingerprint.Hasher
}

// Fingerprint returns the key under which the state knows an agent's id. It is empty until a session has begun.
// Unlike the engine's other methods, it is safe for concurrent use.
func (e *Engine) Fingerprint(id string) string {
	e.lookUp.Lock()
	defer e.lookUp.Unlock()
	if e.lookUp.hasher == nil {
		key, err := os.ReadFile(e.keyPath())
		if err != nil {
			return ""
		}
		e.lookUp.hasher = fingerprint.New(key)
	}
	return e.lookUp.hasher.Name(id)
}
