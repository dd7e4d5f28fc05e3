package guard

import "fmt"

// Process identifies a process, even after its id has been reused.
type Process struct {
	PID     int   `json:"pid"`
	Started int64 `json:"started"`
	// Namespace is where the id holds. It is 0 where that was not recorded, which matches any.
	Namespace uint64 `json:"namespace,omitempty"`
}

// Is reports whether the two are one process.
func (p Process) Is(other Process) bool {
	return p.PID == other.PID && p.Started == other.Started && p.SharesNamespace(other)
}

// SharesNamespace reports whether the two can see each other.
func (p Process) SharesNamespace(other Process) bool {
	return p.Namespace == other.Namespace || p.Namespace == 0 || other.Namespace == 0
}

// Key names a harness process in the store, and to the processes that it starts.
func (p Process) Key() string { return fmt.Sprintf("%d.%d", p.PID, p.Started) }

// ParseProcess reads a Key.
func ParseProcess(key string) (p Process, ok bool) {
	_, err := fmt.Sscanf(key, "%d.%d", &p.PID, &p.Started)
	return p, err == nil
}

// Liveness is what a machine can tell about a process.
type Liveness int

// A process is Unknown if it runs where this one cannot look, as in another container.
const (
	Unknown Liveness = iota
	Alive
	Gone
)
