package hookfile

import (
	"bytes"
	"os"

	"github.com/tailscale/hujson"
)

// Liberty names what a file has that Set accepts and a stricter reader does not, or returns "".
func Liberty(path string, commentsAllowed bool) string {
	data, _ := os.ReadFile(path)
	if bytes.HasPrefix(data, []byte(bom)) {
		return "a byte order mark"
	}
	root, err := hujson.Parse(data)
	if err != nil || root.IsStandard() {
		return ""
	}
	// The parser marks a comma after the last item by giving that item trailing space.
	for value := range root.All() {
		switch v := value.Value.(type) {
		case *hujson.Object:
			if n := len(v.Members); n > 0 && v.Members[n-1].Value.AfterExtra != nil {
				return "a comma before a }"
			}
		case *hujson.Array:
			if n := len(v.Elements); n > 0 && v.Elements[n-1].AfterExtra != nil {
				return "a comma before a ]"
			}
		}
	}
	if commentsAllowed {
		return ""
	}
	return "a comment"
}
