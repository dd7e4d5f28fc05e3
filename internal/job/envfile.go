package job

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/sys/textfile"
)

// EnvFileToDeclare checks a typed env_file, and returns its path for the declaration at the repository's top.
func (w *Workspace) EnvFileToDeclare(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	path := absolute(typed, w.dir)
	if _, err := readVariables(path); err != nil {
		return "", err
	}
	if file := resolved(path); w.CommonDir != "" && isBelow(w.Root, file) && len(w.Ignored(file)) == 0 {
		return "", fmt.Errorf("git does not ignore %s, so a key in it could be committed; "+
			"move it out of the repository, or add it to .gitignore and untrack it", file)
	}
	if isBelow(w.Root, path) {
		return filepath.Rel(w.Root, path)
	}
	return path, nil
}

// readVariables reads a file of NAME=VALUE lines. Its errors never quote a line, which may hold a key.
func readVariables(path string) (pairs []string, err error) {
	if path == "" {
		return nil, nil
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("env_file: %w", err)
	}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		switch {
		case !hasValue || name == "" || strings.ContainsAny(name, " \t"):
			return nil, fmt.Errorf("line %d of %s is not NAME=VALUE", i+1, path)
		case strings.HasPrefix(name, config.Prefix):
			return nil, fmt.Errorf("line %d of %s is one of the guard's settings; give those in the job itself", i+1, path)
		}
		pairs = append(pairs, name+"="+valueOf(value))
	}
	return pairs, nil
}

// valueOf takes a value out of its quotes, and drops a comment. As in a shell, that is a # after a space and outside
// the quotes.
func valueOf(text string) string {
	quoted := regexp.MustCompile(`^\s*(?:"(.*?)"|'(.*?)')(?:\s+#.*)?$`)
	if match := quoted.FindStringSubmatch(text); match != nil {
		return match[1] + match[2]
	}
	return strings.TrimSpace(regexp.MustCompile(`\s#.*`).ReplaceAllString(text, ""))
}
