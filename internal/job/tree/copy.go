package tree

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agent-guard/internal/sys/home"
)

// The bounds of one run's copies.
const (
	copiedFilesLimit = 5000
	copiedFileLimit  = 64 << 20
	copiedTotalLimit = 256 << 20
	// smallFolder is the most files that an ignored folder, or all nested repositories together, may have to be copied.
	smallFolder = 500
)

// The files in a folder of copies.
const (
	// contentFile holds the copied files, one after another.
	contentFile = "content"
	// packFile holds git's objects for the stash and for what was staged.
	packFile = "objects.pack"
)

// extent is where one file's copy lies in the content file.
type extent struct{ Offset, Size int64 }

// The kinds of file that git holds no copy of, in the order in which they are copied.
const (
	editedFile = iota
	untrackedFile
	ignoredFile
	fileInFolder
)

// Copy copies into a folder the work that no commit holds: changed and untracked files, what is staged, the stash,
// and if asked ignored files. It returns the changed and untracked files that were beyond its bounds.
// Call it before Save. Outside a repository it copies nothing.
func (s *Snapshot) Copy(dir string, withIgnored bool) (skipped []string, err error) {
	start := s.start
	if start.Repo == nil {
		return nil, nil
	}
	kinds, err := s.uncommitted()
	if err != nil {
		return nil, err
	}
	if !withIgnored {
		maps.DeleteFunc(kinds, func(_ string, kind int) bool { return kind >= ignoredFile })
	}
	paths := slices.SortedFunc(maps.Keys(kinds), func(a, b string) int {
		return cmp.Or(kinds[a]-kinds[b], cmp.Compare(start.Files[a].Stamp.Size, start.Files[b].Stamp.Size))
	})
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return nil, err
	}
	start.CopyDir = dir
	if err := start.copyFiles(paths); err != nil {
		return nil, err
	}
	skipped = slices.DeleteFunc(paths, func(path string) bool {
		_, copied := start.Copied[path]
		return copied || kinds[path] >= ignoredFile
	})
	return skipped, start.packObjects()
}

// uncommitted returns the kind of each file that is worth a copy.
func (s *Snapshot) uncommitted() (map[string]int, error) {
	start := s.start
	kinds := map[string]int{}
	// The key of the files in nested repositories is empty.
	byFolder := map[string][]string{}
	var loose []string
	for _, path := range slices.AppendSeq(slices.Clip(s.unvouched), maps.Keys(start.Repo.Staged)) {
		_, tracked := start.Repo.Index[path]
		kind := start.Files[path].Kind
		folder := s.ignoredFolders[path]
		switch {
		case kind != regular && kind != link || isControl(path):
		case tracked:
			if start.isDirty(path) {
				kinds[path] = editedFile
			}
		case folder != "" || start.isNested(path):
			byFolder[folder] = append(byFolder[folder], path)
		default:
			loose = append(loose, path)
		}
	}
	maps.DeleteFunc(byFolder, func(_ string, paths []string) bool { return len(paths) > smallFolder })
	for _, paths := range byFolder {
		for _, path := range paths {
			kinds[path] = fileInFolder
		}
	}
	ignored, err := start.Repo.Ignore.match(loose)
	for _, path := range loose {
		kinds[path] = untrackedFile
		if ignored[path] {
			kinds[path] = ignoredFile
		}
	}
	return kinds, err
}

// copyFiles copies as many of the paths as the bounds allow, in order. One that cannot be read is left out.
func (s *state) copyFiles(paths []string) (err error) {
	content, err := createPrivate(filepath.Join(s.CopyDir, contentFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	s.Copied = map[string]extent{}
	var total int64
	for _, path := range paths {
		size := s.Files[path].Stamp.Size
		if len(s.Copied) == copiedFilesLimit || size > copiedFileLimit || total+size > copiedTotalLimit {
			continue
		}
		source, err := s.open(path)
		if err != nil {
			continue
		}
		size, err = io.Copy(content, io.LimitReader(source, size))
		_ = source.Close()
		if err != nil {
			return err
		}
		s.Copied[path] = extent{Offset: total, Size: size}
		total += size
	}
	return nil
}

// open returns a file's content, or a link's target.
func (s *state) open(path string) (io.ReadCloser, error) {
	if s.Files[path].Kind == link {
		target, err := os.Readlink(s.Place.locate(path))
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.OpenFile(s.Place.locate(path), openFlags, 0)
}

func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, home.FileMode)
}

// packObjects copies the stash and the staged versions, which git deletes once nothing refers to them.
func (s *state) packObjects() error {
	var wanted []string
	for _, entry := range s.Repo.Refs.Stashes {
		wanted = append(wanted, entry.ID)
	}
	for path := range s.Repo.Staged {
		if v := s.Repo.Index[path].Version; v.isBlob() {
			wanted = append(wanted, v.ID)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	g := gitAt(s.Place.Root)
	held := nonEmpty(append([]string{s.Repo.Head}, s.Repo.Refs.Branches...))
	revisions := join("", wanted, "\n") + join("^", held, "\n")
	// What is too large, or is missing as in a partial clone, is left to git's own grace of two weeks.
	usage, _ := g.run(revisions, "rev-list", "--objects", "--disk-usage", "--stdin")
	size, err := strconv.ParseInt(strings.TrimSpace(usage), 10, 64)
	if packable := err == nil && size <= copiedFileLimit; !packable {
		return nil
	}
	pack, err := g.run(revisions, "pack-objects", "--revs", "--stdout", "--quiet", "--window=0")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.CopyDir, packFile), []byte(pack), home.FileMode)
}

// readCopy returns what a small file held at the start, or nil if there is no such copy.
func (s *state) readCopy(path string) []byte {
	at, copied := s.Copied[path]
	if !copied || at.Size > smallSize {
		return nil
	}
	data, _ := readExtent(s.CopyDir, at)
	return data
}

func readExtent(dir string, at extent) ([]byte, error) {
	content, err := os.Open(filepath.Join(dir, contentFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	if at.Size < 0 || at.Size > copiedFileLimit {
		return nil, errors.New("the list of copies is damaged")
	}
	data := make([]byte, at.Size)
	if _, err := content.ReadAt(data, at.Offset); err != nil {
		return nil, err
	}
	return data, nil
}
