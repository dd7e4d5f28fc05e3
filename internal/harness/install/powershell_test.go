//go:build unix

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPowerShellRunsAHooksLine(t *testing.T) {
	pwsh, err := exec.CommandContext(t.Context(), "../../../scripts/tool", "pwsh").Output()
	if err != nil {
		t.Fatal(err)
	}
	const (
		payload  = `{"prompt": "naïve 文档 \"$HOME\""}` + "\n"
		fallback = `{"systemMessage":"it's $down"}`
		// geminiSuffix is what Gemini CLI adds to each line.
		geminiSuffix = "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
	)
	for name, c := range map[string]struct{ program, fallback, want string }{
		"answers":           {`echo "$@"; cat; echo noise >&2`, fallback, "hook some event\n" + payload},
		"fails":             {"exit 2", fallback, fallback + "\n"},
		"is missing":        {"", fallback, fallback + "\n"},
		"fails, no warning": {"exit 2", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			binary := filepath.Join(home, "Zoë O'Neil’s ‘‘ \"$HOME\" `a $(b) [c] & #d;.exe")
			if c.program != "" {
				// A shell writes it: a file that this process held open during another test's fork could not be run.
				write := exec.CommandContext(t.Context(), "sh", "-c", `cat >"$0"; chmod +x "$0"`, binary)
				write.Stdin = strings.NewReader("#!/bin/sh\n" + c.program)
				if err := write.Run(); err != nil {
					t.Fatal(err)
				}
			}
			line := powerShellCommand(binary, "some event", c.fallback)
			if !IsOwnCommand(line) || calledBinary(line) != binary {
				t.Errorf("%s is taken to call %q", line, calledBinary(line))
			}
			args := []string{"-NoProfile", "-NonInteractive", "-Command", line + geminiSuffix}
			cmd := exec.CommandContext(t.Context(), strings.TrimSpace(string(pwsh)), args...)
			cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT=1"}
			cmd.Stdin = strings.NewReader(payload)
			if got, err := cmd.CombinedOutput(); string(got) != c.want || err != nil {
				t.Errorf("%s\nprinted %q (%v), want %q", line, got, err, c.want)
			}
		})
	}
}
