package install

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"agent-guard/internal/sys/platform"
)

// powerShellStart is what stands before the binary in a line for PowerShell.
const powerShellStart = "try { & "

// powerShellQuotes all end a single-quoted string, unless they are doubled.
var powerShellQuotes = []rune{'\'', '‘', '’', '‚', '‛'}

var noPowerShell = Finding{
	Problem: "hooks on Windows need PowerShell, and neither pwsh nor powershell is on the PATH",
	Fix:     "add one of them to the PATH",
}

func lacksPowerShell() bool {
	isFound := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	return platform.Name == platform.Windows && !isFound("pwsh") && !isFound("powershell")
}

// powerShellCommand is posixCommand for Windows. It keeps to the syntax of PowerShell 5.1, which has no ||. The binary
// inherits standard input, as a pipe in PowerShell would change its encoding.
func powerShellCommand(binary, arguments, fallback string) string {
	otherwise := ""
	if fallback != "" {
		otherwise = quoteForPowerShell(fallback) + " "
	}
	call := fmt.Sprintf("%s hook %s 2>$null", quoteForPowerShell(binary), arguments)
	return powerShellStart + call + "; if ($LASTEXITCODE -ne 0) { throw } } catch { " + otherwise + "}; exit 0 " + mark
}

func quoteForPowerShell(text string) string {
	var quoted []rune
	for _, r := range text {
		if slices.Contains(powerShellQuotes, r) {
			quoted = append(quoted, r)
		}
		quoted = append(quoted, r)
	}
	return "'" + string(quoted) + "'"
}

// calledByPowerShell returns the binary in a line of powerShellCommand's.
func calledByPowerShell(line string) (binary string, ok bool) {
	rest, ok := strings.CutPrefix(line, powerShellStart+"'")
	if !ok {
		return "", false
	}
	var path []rune
	afterQuote := false
	for _, r := range rest {
		isQuote := slices.Contains(powerShellQuotes, r)
		if afterQuote && !isQuote {
			break
		}
		afterQuote = isQuote && !afterQuote
		if !afterQuote {
			path = append(path, r)
		}
	}
	return string(path), true
}
