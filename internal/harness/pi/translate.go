package pi

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"agent-guard/internal/guard"
	"agent-guard/internal/harness/tools"
)

var toolTable = tools.Table{
	{Name: "bash", Shell: "command"},
	{Name: "edit", File: "path"},
	{Name: "write", File: "path"},
}

func translate(e *guard.Event) {
	toolTable.Translate(e)
	for i, written := range e.Writes {
		e.Writes[i] = withoutScheme(written)
	}
	if e.Kind == guard.ToolResult && strings.Contains(e.Text, "pi-") {
		e.Text = freshNames().ReplaceAllString(e.Text, "")
	}
}

// withoutScheme returns the path of a file: URL, which pi's tools take in place of one.
func withoutScheme(path string) string {
	if address, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file://") {
		return address.Path
	}
	return path
}

// freshNames matches the names, new each time, of the files in which pi saves long outputs.
var freshNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bpi-[a-z]+-[0-9a-f]{16}\.`) })
