package install

import (
	"github.com/tailscale/hujson"
)

// Dialect is how far from standard JSON a harness lets its file be. The guard itself can edit any of these.
type Dialect int

const (
	// Lenient allows comments, trailing commas and a byte order mark.
	Lenient Dialect = iota
	// Commented allows only comments.
	Commented
	// Standard allows none of them.
	Standard
)

// checkDialect finds what would make the harness reject its own file.
func (h *Hooks) checkDialect() []Finding {
	text, _ := h.read()
	file, err := h.parse(text)
	if err != nil {
		return nil
	}
	rejected := h.Dialect.rejects(file)
	if rejected == "" {
		return nil
	}
	return []Finding{{h.Path() + " has " + rejected + ", so the harness cannot read it", "remove that from the file"}}
}

// rejects names something in the file that the dialect does not allow, or returns "".
func (d Dialect) rejects(file *hookFile) string {
	if d == Lenient {
		return ""
	}
	if file.hasBOM {
		return "a byte order mark"
	}
	for value := range file.root.All() {
		if !endsInComma(value.Value) {
			continue
		}
		if _, isList := value.Value.(*hujson.Array); isList {
			return "a comma before a ]"
		}
		return "a comma before a }"
	}
	if d == Standard && !file.root.IsStandard() {
		return "a comment"
	}
	return ""
}
