package guard

import "strings"

// Traits is what, besides its fingerprint, tells whether a call, a result or a prompt is progress. It holds no text,
// so a replay keeps it for each step.
type Traits struct {
	// Outline is a fingerprint that is also blind to numbers, ids, hashes and temporary names.
	Outline uint32 `json:"outline,omitempty"`
	Marks   Marks  `json:"marks,omitempty"`
}

// Marks is a set of facts about a call or its result.
type Marks uint8

// The marks. They are stored, so their values must stay.
const (
	asksPerson Marks = 1 << iota
	// WritesAndRunsOn marks a command that changes a file and then runs something else, which may be what fails.
	WritesAndRunsOn
	startsAgent
	sleeps
	// denied marks a failure that says that something was not allowed.
	denied
)

func (t Traits) has(mark Marks) bool { return t.Marks&mark != 0 }

// Mark adds a mark if the condition holds.
func (t *Traits) Mark(mark Marks, holds bool) {
	if holds {
		t.Marks |= mark
	}
}

// holdsSleep finds `sleep 2`, `sleep "$n"`, `time.sleep(2)` and `Start-Sleep -Seconds 2` in a command.
func holdsSleep(command string) bool {
	for {
		before, after, found := strings.Cut(command, "leep")
		if !found {
			return false
		}
		isWord := strings.HasSuffix(before, "s") || strings.HasSuffix(before, "S")
		argument := strings.TrimLeft(after, ` ("'`)
		hasArgument := argument != after && strings.ContainsAny(argument[:min(1, len(argument))], "0123456789.$-")
		if isWord && hasArgument {
			return true
		}
		command = after
	}
}

// denials is how systems and harnesses say that something was not allowed.
var denials = []string{
	"denied", "not permitted", "not allowed", "blocked", "approval", "read-only file", "no space left",
}

// saysDenied reads the start of a failure's output.
func saysDenied(output string) bool {
	start := strings.ToLower(output[:min(len(output), 250)])
	for _, denial := range denials {
		if strings.Contains(start, denial) {
			return true
		}
	}
	return false
}
