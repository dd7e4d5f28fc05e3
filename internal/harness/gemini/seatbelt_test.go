package gemini

import (
	"os"
	"path/filepath"
	"testing"

	"agent-guard/internal/sys/platform"
	"agent-guard/internal/sys/platform/platformtest"
)

func TestASandboxThatHidesTheStateIsFound(t *testing.T) {
	platformtest.Be(t, platform.MacOS)
	t.Setenv("GEMINI_CLI_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", "/state")
	if err := os.MkdirAll(configDir(), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		setting, variable string
		findings          int
	}{
		{`null`, "", 0},
		{`null`, "TRUE", 1},
		{`true`, "", 1},
		{`true`, "false", 0},
		{`"sandbox-exec"`, "", 1},
		{`"docker"`, "", 0},
		{`{"enabled": false, "command": "sandbox-exec"}`, "", 0},
		{`{"enabled": true, "allowedPaths": ["/state/agent"]}`, "", 1},
		{`{"enabled": true, "allowedPaths": ["/state/agent-guard"]}`, "", 0},
		{`{"allowedPaths": ["/state/"]}`, "1", 0},
	} {
		t.Setenv("GEMINI_SANDBOX", c.variable)
		if err := os.WriteFile(settingsPath(), []byte(`{"tools": {"sandbox": `+c.setting+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		if found := checkSettings(); len(found) != c.findings {
			t.Errorf("%+v: got %v", c, found)
		}
	}
}

func TestTranscriptsFromTheSandboxAreListed(t *testing.T) {
	platformtest.Be(t, platform.MacOS)
	home := t.TempDir()
	t.Setenv("GEMINI_CLI_HOME", home)
	chats := filepath.Join(home, ".cache", ".gemini", "tmp", "shop", "chats")
	if err := os.MkdirAll(chats, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(chats, "session-1.jsonl"), []byte("{}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if files, _, problems := listTranscripts(); len(files) != 1 || problems != nil {
		t.Errorf("got %v, %v", files, problems)
	}
}
