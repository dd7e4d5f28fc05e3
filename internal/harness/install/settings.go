package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
// as the space between the name of its member and its colon, which no parser sees.
const (
	// wasAbsent also stands in a file that has settings of its own.
	wasAbsent = ""
	// wasBlank means that the file held just what a new one would.
	wasBlank = " "
	// wasEmpty means that the file held nothing but white space.
	wasEmpty = "  "
)

// settingsFile is a user's JSON file, which may have comments, and to which the guard adds below one member.
type settingsFile struct {
	path string
	// key names that member.
	key string
	// blank is the text of a new file.
	blank string
}

// adder adds the guard's part to a file. If it makes the member, it records the origin there.
type adder func(file *hookFile, origin string) error

// add reports whether the file changed.
func (s settingsFile) add(edit adder) (changed bool, err error) {
	before, after, err := s.plan(edit)
	if err != nil || after == before {
		return false, err
	}
	return true, writeSettings(s.path, after)
}

// plan returns the file's text as it is, and as add would leave it.
func (s settingsFile) plan(edit adder) (before, after string, err error) {
	before, err = s.read()
	if err != nil {
		return "", "", err
	}
	text := before
	origin := wasAbsent
	switch {
	case !exists(s.path):
		text = s.blank
	case before == s.blank:
		origin = wasBlank
	case strings.Trim(strings.TrimPrefix(before, bom), " \t\r\n") == "":
		text += s.blank
		origin = wasEmpty
	}
	file, err := s.parse(text)
	if err != nil {
		return "", "", err
	}
	if err := edit(file, origin); err != nil {
		return "", "", fmt.Errorf("%s is left alone: %w", s.path, err)
	}
	return before, file.String(), nil
}

// takeOut undoes add in a file that holds the sign, and reports whether the file changed.
func (s settingsFile) takeOut(sign string, edit func(*hookFile)) (changed bool, err error) {
	before, err := s.read()
	if err != nil || !strings.Contains(before, sign) {
		return false, err
	}
	file, err := s.parse(before)
	if err != nil {
		return false, err
	}
	origin := file.origin(s.key)
	edit(file)
	after := file.String()
	if after == before {
		return false, nil
	}
	if origin == wasAbsent && after == s.blank && isRegular(s.path) {
		return true, os.Remove(s.path)
	}
	if origin == wasEmpty {
		after = strings.TrimSuffix(after, s.blank)
	}
	return true, writeSettings(s.path, after)
}

// read takes a missing file for an empty one.
func (s settingsFile) read() (string, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (s settingsFile) parse(text string) (*hookFile, error) {
	data, hasBOM := bytes.CutPrefix([]byte(text), []byte(bom))
	root, err := hujson.Parse(data)
	if err != nil {
		reason := strings.TrimPrefix(err.Error(), "hujson: ")
		return nil, fmt.Errorf("%s does not parse, so it is left alone: %s", s.path, reason)
	}
	file := &hookFile{root: root, hasBOM: hasBOM, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		file.newline = "\r\n"
	}
	return file, nil
}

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
