package tools

import (
	"strings"

	"agent-guard/internal/sys/jsonscan"
)

var patchHeaders = []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}

// patchedFiles returns the files that a call of apply_patch adds, changes, deletes or moves to.
func patchedFiles(input []byte, arguments []string) (files []string) {
	if bare := jsonscan.New(input); bare.Peek() == '"' {
		return parsePatch(bare.Text())
	}
	for _, argument := range arguments {
		files = append(files, parsePatch(jsonscan.Field(input, argument).Text())...)
	}
	return files
}

func parsePatch(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		line = strings.TrimSpace(line)
		for _, header := range patchHeaders {
			if file, found := strings.CutPrefix(line, header); found {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
