package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func serverIn(t *testing.T, text string) *Server {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return &Server{Harness: "test", Path: func() string { return path }, Args: []string{"serve"}, Timeout: time.Hour}
}

func TestAServerLeavesTheSettingsAsTheyWere(t *testing.T) {
	const later = "\n# mine\n[hooks]\nx = 1\n"
	for _, own := range []string{"", "a = 1", "a = 1\n", "a = 1\r\n\r\n", "[mcp_servers.other]\ncommand = 'x' # why\n"} {
		for _, added := range []string{"", later} {
			s := serverIn(t, own)
			for i, binary := range []string{"/old", `/it's "new"`, `/it's "new"`} {
				if changed, err := s.Install(binary); err != nil || changed != (i < 2) || s.Check(binary) != nil {
					t.Fatalf("%q, install %d: changed is %v, with %v and %v", own, i, changed, err, s.Check(binary))
				}
			}
			text, _ := os.ReadFile(s.Path())
			_ = os.WriteFile(s.Path(), append(text, added...), 0o600)
			_, err := s.Uninstall()
			if text, readErr := os.ReadFile(s.Path()); err != nil || readErr != nil || string(text) != own+added {
				t.Errorf("%q became %q, with %v and %v", own+added, text, err, readErr)
			}
		}
	}
}

func TestAServerLeavesAloneWhatCannotTakeIt(t *testing.T) {
	for _, own := range []string{"a = ", "mcp_servers = { other = { command = 'x' } }\n"} {
		s := serverIn(t, own)
		_, err := s.Install("/guard")
		if text, _ := os.ReadFile(s.Path()); err == nil || string(text) != own {
			t.Errorf("%q became %q, with %v", own, text, err)
		}
	}
}
