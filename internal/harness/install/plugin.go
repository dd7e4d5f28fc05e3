package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agent-guard/internal/sys/home"
)

// Plugin describes the guard as files that a harness loads by itself, so that installing it edits no settings but for
// its Listing. All names are slash-separated, and relative to Dir.
type Plugin struct {
	// Noun is what the harness calls such a thing.
	Noun string
	// Dir returns the folder that the files go into.
	Dir func() string
	// SharesDir means that the user's own plugins are in that folder too.
	SharesDir bool
	// Foreign names a file whose presence means that the folder is the user's, and ForeignNoun says what it then holds.
	Foreign, ForeignNoun string

	// Sources returns the files that are the same on every machine.
	Sources func() []Source
	// SourceDir holds the guard's TypeScript. Any other TypeScript there is left from another version.
	SourceDir string
	// Entry names the one file that differs between machines. It holds EntryHead, by which it is recognised, then
	// EntryBody, and then the binary's path as a JSON string.
	Entry, EntryHead, EntryBody string
	// Trigger names the file that makes the harness load the others. The default is Entry.
	Trigger string
	Listing Listing
}

// Source is embedded files. Those below the folder From are installed below the folder To.
type Source struct {
	Files    fs.FS
	From, To string
}

type pluginFile struct {
	name string
	text []byte
}

// Installed reports whether the entry is the guard's own.
func (p *Plugin) Installed() bool {
	text, _ := os.ReadFile(p.path(p.Entry))
	return bytes.HasPrefix(text, []byte(p.EntryHead))
}

// Binary returns the program that the entry names, or "".
func (p *Plugin) Binary() (binary string) {
	text, _ := os.ReadFile(p.path(p.Entry))
	text = bytes.TrimSpace(text)
	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	if start := bytes.IndexByte(lastLine, '"'); start >= 0 {
		_ = json.Unmarshal(lastLine[start:], &binary)
	}
	return binary
}

// Install writes the files that are missing or differ, removes those of other versions, and reports whether there
// were any.
func (p *Plugin) Install(binary string) (changed bool, err error) {
	if err := p.obstacle(); err != nil {
		return false, err
	}
	outdated := p.outdated(binary)
	stale := p.stale()
	for _, file := range outdated {
		if err := writeFile(p.path(file.name), file.text, home.FileMode); err != nil {
			return false, err
		}
	}
	if _, err := p.remove(stale); err != nil {
		return false, err
	}
	listed, err := p.Listing.install(p.Dir())
	if err != nil {
		return false, fmt.Errorf("the %s is installed, but cannot ask you: %w", p.Noun, err)
	}
	return listed || len(outdated)+len(stale) > 0, nil
}

// Uninstall removes the files of any version, and the folders that this leaves empty. It reports whether there
// were any.
func (p *Plugin) Uninstall() (changed bool, err error) {
	// Settings that cannot be edited must not keep the plugin in place.
	unlisted, listErr := p.Listing.uninstall(p.Dir())
	if p.dirIsForeign() || p.SharesDir && !p.Installed() {
		return unlisted, listErr
	}
	var names []string
	for _, file := range slices.Backward(p.files("")) {
		names = append(names, file.name)
	}
	removed, err := p.remove(append(names, p.stale()...))
	return unlisted || removed, errors.Join(listErr, err)
}

// Check returns what is wrong with the files. arguments is those of the install command that mends it.
func (p *Plugin) Check(arguments string) []Finding {
	fix := reinstall(arguments)
	if !p.Installed() {
		return []Finding{{"the guard is not installed in " + p.Dir(), fix}}
	}
	binary := p.Binary()
	if _, err := exec.LookPath(binary); err != nil && binary != "" {
		return []Finding{{fmt.Sprintf("the %s calls %s, which is missing or cannot be run", p.Noun, binary), fix}}
	}
	if binary == "" || len(p.outdated(binary)) > 0 {
		return []Finding{{fmt.Sprintf("the %s in %s is damaged or from another version", p.Noun, p.Dir()), fix}}
	}
	return p.Listing.check(p.Dir(), fix)
}

func (p *Plugin) path(name string) string { return filepath.Join(p.Dir(), filepath.FromSlash(name)) }

func (p *Plugin) dirIsForeign() bool { return p.Foreign != "" && exists(p.path(p.Foreign)) }

// obstacle returns an error if something of the user's is where the plugin would go.
func (p *Plugin) obstacle() error {
	if p.dirIsForeign() {
		return fmt.Errorf("%s holds a %s of your own; rename that folder", p.Dir(), p.ForeignNoun)
	}
	entry, err := os.Stat(p.path(p.Entry))
	if p.SharesDir && err == nil && entry.Size() > 0 && !p.Installed() {
		return fmt.Errorf("%s is a %s of your own; rename it", p.path(p.Entry), p.Noun)
	}
	return nil
}

// files returns the plugin as it should be on disk. The trigger is last, so that the harness never loads half.
func (p *Plugin) files(binary string) []pluginFile {
	var files []pluginFile
	for _, source := range p.Sources() {
		files = append(files, source.read()...)
	}
	// The sources may hold a stand-in for the entry, for their type checks.
	files = slices.DeleteFunc(files, func(f pluginFile) bool { return f.name == p.Entry })
	quoted, _ := json.Marshal(binary)
	files = append(files, pluginFile{p.Entry, []byte(p.EntryHead + p.EntryBody + string(quoted) + "\n")})

	at := slices.IndexFunc(files, func(f pluginFile) bool { return f.name == cmp.Or(p.Trigger, p.Entry) })
	return slices.Concat(files[:at], files[at+1:], files[at:at+1])
}

// read ignores errors, which embedded files do not have.
func (s Source) read() (files []pluginFile) {
	root, _ := fs.Sub(s.Files, cmp.Or(s.From, "."))
	for _, name := range fileNames(root) {
		text, _ := fs.ReadFile(root, name)
		files = append(files, pluginFile{path.Join(s.To, name), text})
	}
	return files
}

// fileNames lists all files that can be reached, at any depth.
func fileNames(root fs.FS) (names []string) {
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// outdated returns the files that are missing or differ.
func (p *Plugin) outdated(binary string) []pluginFile {
	return slices.DeleteFunc(p.files(binary), func(f pluginFile) bool {
		onDisk, err := os.ReadFile(p.path(f.name))
		return err == nil && bytes.Equal(onDisk, f.text)
	})
}

// stale names the files that only another version had.
func (p *Plugin) stale() (names []string) {
	if !p.Installed() {
		return nil
	}
	current := p.files("")
	for _, name := range fileNames(os.DirFS(p.path(p.SourceDir))) {
		name = path.Join(p.SourceDir, name)
		isCurrent := slices.ContainsFunc(current, func(f pluginFile) bool { return f.name == name })
		if !isCurrent && strings.HasSuffix(name, ".ts") {
			names = append(names, name)
		}
	}
	return names
}

// remove deletes files, and reports whether any was there.
func (p *Plugin) remove(names []string) (removed bool, err error) {
	for _, name := range names {
		failure := os.Remove(p.path(name))
		if failure == nil {
			removed = true
			p.removeEmptyFolders(name)
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return removed && err == nil, err
}

// removeEmptyFolders goes up from a file as far as Dir's parent, since Install may have made all of those.
func (p *Plugin) removeEmptyFolders(name string) {
	limit := filepath.Dir(filepath.Dir(p.Dir()))
	for dir := filepath.Dir(p.path(name)); dir != limit; dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			return
		}
		// This fails, as it should, unless the folder is empty.
		_ = os.Remove(dir)
	}
}
