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

// Find lists the regular files below the roots whose names have one of the suffixes. It follows links, and
// enters no folder twice. name fills in a file's loop from its path below its root.
func Find(harness string, roots, suffixes []string, name func(f *File, below []string)) (files []File, problems []error) {
	entered := map[string]bool{}
	var walk func(dir string, below []string, linked bool)
	walk = func(dir string, below []string, linked bool) {
		if linked {
			resolved, _ := filepath.EvalSymlinks(dir)
			dir = cmp.Or(resolved, dir)
		}
		if entered[dir] {
			return
		}
		entered[dir] = true
		entries, err := os.ReadDir(dir)
		if err != nil && (len(below) > 0 || !errors.Is(err, fs.ErrNotExist)) {
			problems = append(problems, err)
		}
		for _, entry := range entries {
			path, isLink := filepath.Join(dir, entry.Name()), entry.Type()&fs.ModeSymlink != 0
			wanted := slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(entry.Name()), suffix) })
			if !wanted && !isLink && !entry.IsDir() {
				continue
			}
			names := append(slices.Clip(below), entry.Name())
			switch info, err := os.Stat(path); {
			case err == nil && info.IsDir():
				walk(path, names, isLink)
			case !wanted:
			case err != nil:
				problems = append(problems, err)
			case !info.Mode().IsRegular():
				problems = append(problems, errors.New(path+" is not a regular file"))
			default:
				file := File{Harness: harness, Path: path, Modified: info.ModTime()}
				name(&file, names)
				files = append(files, file)
			}
		}
	}
	for _, root := range roots {
		walk(root, nil, true)
	}
	return files, problems
}
