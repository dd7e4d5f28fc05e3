package transcript

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Search describes where a harness keeps its transcripts.
type Search struct {
	Harness string
	Roots   []string
	// Suffixes is how the names of transcripts end, in lower case.
	Suffixes []string
	// NameLoop fills in a file's session and agent from the names on its path below its root.
	NameLoop func(f *File, below []string)
}

// Find lists the transcripts that are regular files. It follows links, and enters no folder twice.
func (s Search) Find() (files []File, problems []error) {
	w := walker{Search: s, entered: map[string]bool{}}
	for _, root := range s.Roots {
		w.enter(withoutLinks(root), nil)
	}
	return w.files, w.problems
}

type walker struct {
	Search
	entered  map[string]bool
	files    []File
	problems []error
}

func withoutLinks(dir string) string {
	resolved, _ := filepath.EvalSymlinks(dir)
	return cmp.Or(resolved, dir)
}

func (w *walker) enter(dir string, below []string) {
	if w.entered[dir] {
		return
	}
	w.entered[dir] = true
	entries, err := os.ReadDir(dir)
	missingRoot := len(below) == 0 && errors.Is(err, fs.ErrNotExist)
	if err != nil && !missingRoot {
		w.problems = append(w.problems, err)
	}
	for _, entry := range entries {
		w.visit(dir, entry, below)
	}
}

func (w *walker) visit(dir string, entry fs.DirEntry, below []string) {
	lowerName := strings.ToLower(entry.Name())
	wanted := slices.ContainsFunc(w.Suffixes, func(suffix string) bool { return strings.HasSuffix(lowerName, suffix) })
	isLink := entry.Type()&fs.ModeSymlink != 0
	if !wanted && !isLink && !entry.IsDir() {
		return
	}
	path := filepath.Join(dir, entry.Name())
	names := append(slices.Clip(below), entry.Name())
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() && isLink:
		w.enter(withoutLinks(path), names)
	case err == nil && info.IsDir():
		w.enter(path, names)
	case !wanted:
	case err != nil:
		w.problems = append(w.problems, err)
	case !info.Mode().IsRegular():
		w.problems = append(w.problems, errors.New(path+" is not a regular file"))
	default:
		file := File{Harness: w.Harness, Path: path, Modified: info.ModTime()}
		w.NameLoop(&file, names)
		w.files = append(w.files, file)
	}
}
