package engine

import "os"

// Fingerprint returns the key under which the state knows an agent's id. It is empty until a session has begun.
func (e *Engine) Fingerprint(id string) string {
	if e.hasher == nil {
		// Looking must not make a key.
		if _, err := os.Stat(e.keyPath()); err != nil || e.loadKey() != nil {
			return ""
		}
	}
	return e.hasher.Name(id)
}
