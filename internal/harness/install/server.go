package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// ServerName is the name of the guard's MCP server.
const ServerName = "agent-guard"

const serverHeader = "[mcp_servers." + ServerName + "]"

// Server is the entry for the guard's MCP server in a harness's TOML settings. It is a table of its own, so that the
// rest of the file stays byte for byte as it was.
type Server struct {
	Harness string
	Path    func() string
	// Args follow the binary.
	Args []string
	// Variables names those of the harness's that the server needs. It is given few others.
	Variables []string
	// Timeout is how long a call may take.
	Timeout time.Duration
}

type serverEntry struct {
	Command   string   `toml:"command"`
	Args      []string `toml:"args"`
	Variables []string `toml:"env_vars,omitempty"`
	Timeout   any      `toml:"tool_timeout_sec"`
}

// Install adds the entry or brings it up to date, and reports whether the file changed.
func (s *Server) Install(binary string) (changed bool, err error) {
	text, entry, err := s.read()
	if err != nil || entry != nil && entry.Command == binary && slices.Equal(entry.Args, s.Args) {
		return false, err
	}
	keys, err := toml.Marshal(serverEntry{binary, s.Args, s.Variables, int64(s.Timeout.Seconds())})
	if err != nil {
		return false, err
	}
	before, after, found := cutServer(text)
	// Uninstall knows a file that was made here by the lack of this line end.
	if !found && exists(s.Path()) {
		before += "\n"
	}
	text = before + serverHeader + "\n" + string(keys) + after
	if _, err := parseServer(text); err != nil {
		return false, fmt.Errorf("%s cannot take the table %s, which questions need: %w", s.Path(), serverHeader, err)
	}
	return true, writeSettings(s.Path(), text)
}

// Uninstall removes the entry, and reports whether the file changed.
func (s *Server) Uninstall() (changed bool, err error) {
	text, _, err := s.read()
	if !strings.Contains(text, ServerName) {
		return false, nil
	}
	before, after, found := cutServer(text)
	if err != nil || !found {
		return false, err
	}
	if before == "" && after == "" && isRegular(s.Path()) {
		return true, os.Remove(s.Path())
	}
	if after == "" || strings.HasSuffix(before, "\n\n") || strings.HasPrefix(after, "\n") {
		before = strings.TrimSuffix(before, "\n")
	}
	if rest, err := parseServer(before + after); err != nil || rest != nil {
		return false, fmt.Errorf("%s: the table %s has been edited; remove it yourself", s.Path(), serverHeader)
	}
	return true, writeSettings(s.Path(), before+after)
}

// Check finds what keeps the harness from starting the server of this binary.
func (s *Server) Check(binary string) []Finding {
	_, entry, err := s.read()
	switch {
	case err != nil:
		return []Finding{{Problem: err.Error(), Fix: "mend the file, and " + reinstall(s.Harness)}}
	case entry == nil || entry.Command != binary:
		problem := "no question can be asked, as " + s.Path() + " does not name the guard's MCP server"
		return []Finding{{Problem: problem, Fix: reinstall(s.Harness)}}
	}
	return nil
}

// read returns the file's text, and the entry if it has one.
func (s *Server) read() (text string, entry *serverEntry, err error) {
	data, err := os.ReadFile(s.Path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	entry, err = parseServer(string(data))
	if err != nil {
		err = fmt.Errorf("%s: %w", s.Path(), err)
	}
	return string(data), entry, err
}

func parseServer(text string) (*serverEntry, error) {
	var file struct {
		Servers struct {
			Own *serverEntry `toml:"agent-guard"`
		} `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &file)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return file.Servers.Own, err
}

// cutServer returns the text on both sides of the entry, which ends at a blank line, a comment or the next table.
func cutServer(text string) (before, after string, found bool) {
	lines := slices.Collect(strings.Lines(text))
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == serverHeader })
	if start < 0 {
		return text, "", false
	}
	rest := lines[start+1:]
	end := slices.IndexFunc(rest, func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || line[0] == '#' || line[0] == '['
	})
	if end < 0 {
		end = len(rest)
	}
	return strings.Join(lines[:start], ""), strings.Join(rest[end:], ""), true
}
