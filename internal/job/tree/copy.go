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

// candidate is a file that is worth a copy.
type candidate struct {
	path string
	kind int
	size int64
}

// Copy copies into a folder the work that no commit holds: changed and untracked files, what is staged, the stash,
// and if asked ignored files. It returns the changed and untracked files that were beyond its bounds.
// Call it before Save. Outside a repository it copies nothing.
func (s *Snapshot) Copy(dir string, withIgnored bool) (skipped []string, err error) {
	start := s.start
	if start.Repo == nil {
		return nil, nil
	}
	files, err := s.uncommitted()
	if err != nil {
		return nil, err
	}
	if !withIgnored {
		files = slices.DeleteFunc(files, func(c candidate) bool { return c.kind >= ignoredFile })
	}
	slices.SortFunc(files, func(a, b candidate) int { return cmp.Or(a.kind-b.kind, cmp.Compare(a.size, b.size)) })
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return nil, err
	}
	start.CopyDir = dir
	if err := start.copyFiles(files); err != nil {
		return nil, err
	}
	for _, c := range files {
		if _, copied := start.Copied[c.path]; !copied && c.kind < ignoredFile {
			skipped = append(skipped, c.path)
		}
	}
	return skipped, start.packObjects()
}

// uncommitted returns the files that are worth a copy. One may be there twice.
func (s *Snapshot) uncommitted() (files []candidate, err error) {
	start := s.start
	// The key of the files in nested repositories is empty.
	byFolder := map[string][]candidate{}
	var loose []candidate
	for _, path := range slices.AppendSeq(slices.Clip(s.unvouched), maps.Keys(start.Repo.Staged)) {
		_, tracked := start.Repo.Index[path]
		f := start.Files[path]
		folder := s.ignoredFolders[path]
		switch {
		case f.Kind != regular && f.Kind != link || isControl(path):
		case tracked:
			if start.isDirty(path) {
				files = append(files, candidate{path, editedFile, f.Stamp.Size})
			}
		case folder != "" || start.isNested(path):
			byFolder[folder] = append(byFolder[folder], candidate{path, fileInFolder, f.Stamp.Size})
		default:
			loose = append(loose, candidate{path, untrackedFile, f.Stamp.Size})
		}
	}
	for _, inFolder := range byFolder {
		if len(inFolder) <= smallFolder {
			files = append(files, inFolder...)
		}
	}
	err = start.markIgnored(loose)
	return append(files, loose...), err
}

// markIgnored tells the ignored files from the untracked ones. Among very many, only those are asked about that
// have a chance of a copy: the smallest.
func (s *state) markIgnored(files []candidate) error {
	slices.SortFunc(files, func(a, b candidate) int { return cmp.Compare(a.size, b.size) })
	paths := make([]string, min(len(files), 2*copiedFilesLimit))
	for i := range paths {
		paths[i] = files[i].path
	}
	ignored, err := s.Repo.Ignore.match(paths)
	for i, path := range paths {
		if ignored[path] {
			files[i].kind = ignoredFile
		}
	}
	return err
}

// copyFiles copies as many of the files as the bounds allow, in order. One that cannot be read is left out.
func (s *state) copyFiles(files []candidate) (err error) {
	content, err := createPrivate(filepath.Join(s.CopyDir, contentFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	s.Copied = map[string]extent{}
	var total int64
	for _, c := range files {
		_, copied := s.Copied[c.path]
		if copied || len(s.Copied) == copiedFilesLimit || c.size > copiedFileLimit || total+c.size > copiedTotalLimit {
			continue
		}
		source, err := s.open(c.path)
		if err != nil {
			continue
		}
		size, err := io.Copy(content, io.LimitReader(source, c.size))
		_ = source.Close()
		if err != nil {
			return err
		}
		s.Copied[c.path] = extent{Offset: total, Size: size}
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
