package job

import (
	"fmt"
	"strings"

	"agent-guard/internal/config"
	"agent-guard/internal/sys/textfile"
)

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
		pairs = append(pairs, name+"="+unquote(value))
	}
	return pairs, nil
}

func unquote(value string) string {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1]
	}
	return value
}
