package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"agent-guard/internal/sys/home"
)

const (
	bom         = "\ufeff"
	emptyObject = "{\n}\n"
)

// Uninstall must tell a file that Install made from one that held as little before. Install records the difference
// as the space between the name "hooks" and its colon, which no parser sees.
const (
	// wasAbsent also stands in a file that has settings of its own.
	wasAbsent = ""
	// wasBlank means that the file held just what a new one would.
	wasBlank = " "
	// wasEmpty means that the file held nothing but white space.
	wasEmpty = "  "
)

// Install adds the entries after any others, or brings them up to date. It keeps the file's order, comments, line
// ends, other hooks, mode and links, and reports whether the file changed.
func (h *Hooks) Install(binary string) (changed bool, err error) {
	before, after, err := h.planInstall(binary)
	if err != nil || after == before {
		return false, err
	}
	return true, h.write(after)
}

// Uninstall removes the entries and whatever was made to hold them, and reports whether the file changed.
func (h *Hooks) Uninstall() (changed bool, err error) {
	before, err := h.read()
	if err != nil || !strings.Contains(before, mark) {
		return false, err
	}
	file, err := h.parse(before)
	if err != nil {
		return false, err
	}
	origin := file.origin()
	file.removeEntries()
	after := file.String()
	if after == before {
		return false, nil
	}
	if origin == wasAbsent && after == h.blank() && isRegular(h.Path()) {
		return true, os.Remove(h.Path())
	}
	if origin == wasEmpty {
		after = strings.TrimSuffix(after, h.blank())
	}
	return true, h.write(after)
}

// Binary returns the program that the entries call, or "" if the file has none.
func (h *Hooks) Binary() string {
	text, _ := h.read()
	file, err := h.parse(text)
	if err != nil {
		return ""
	}
	for value := range file.root.All() {
		if line := ownCommand(value); line != "" {
			return calledBinary(line)
		}
	}
	return ""
}

// Check returns what is wrong with the entries or their file. arguments is those of the install command that mends it.
func (h *Hooks) Check(arguments string) []Finding {
	return append(h.checkEntries(reinstall(arguments)), h.checkDialect()...)
}

func (h *Hooks) checkEntries(fix string) []Finding {
	binary := h.Binary()
	before, after, err := h.planInstall(binary)
	if err != nil {
		return []Finding{{err.Error(), "mend that file"}}
	}
	if binary == "" {
		return []Finding{{"the guard is not installed in " + h.Path(), fix}}
	}
	if _, err := exec.LookPath(binary); err != nil {
		return []Finding{{"the hooks call " + binary + ", which is missing or cannot be run", fix}}
	}
	if after != before {
		return []Finding{{"the hooks in " + h.Path() + " are incomplete or from another version", fix}}
	}
	return nil
}

// planInstall returns the file's text as it is, and as Install would leave it.
func (h *Hooks) planInstall(binary string) (before, after string, err error) {
	before, err = h.read()
	if err != nil {
		return "", "", err
	}
	text := before
	origin := wasAbsent
	switch {
	case !exists(h.Path()):
		text = h.blank()
	case before == h.blank():
		origin = wasBlank
	case strings.Trim(strings.TrimPrefix(before, bom), " \t\r\n") == "":
		text += h.blank()
		origin = wasEmpty
	}
	file, err := h.parse(text)
	if err != nil {
		return "", "", err
	}
	if err := file.setEntries(h.entries(binary), origin); err != nil {
		return "", "", fmt.Errorf("%s is left alone: %w", h.Path(), err)
	}
	return before, file.String(), nil
}

func (h *Hooks) blank() string { return cmp.Or(h.Blank, emptyObject) }

// read takes a missing file for an empty one.
func (h *Hooks) read() (string, error) {
	data, err := os.ReadFile(h.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (h *Hooks) parse(text string) (*hookFile, error) {
	data, hasBOM := bytes.CutPrefix([]byte(text), []byte(bom))
	root, err := hujson.Parse(data)
	if err != nil {
		reason := strings.TrimPrefix(err.Error(), "hujson: ")
		return nil, fmt.Errorf("%s does not parse, so it is left alone: %s", h.Path(), reason)
	}
	file := &hookFile{root: root, hasBOM: hasBOM, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		file.newline = "\r\n"
	}
	return file, nil
}

func (h *Hooks) write(text string) error { return writeSettings(h.Path(), text) }

// writeSettings follows a link, since settings are often kept with other dotfiles.
func writeSettings(path, text string) error {
	if !exists(path) {
		return writeFile(path, []byte(text), home.FileMode)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%s is a link to a file that does not exist", path)
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return writeFile(target, []byte(text), info.Mode().Perm())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
