package tree

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// manyIgnored is the number of files in ignored folders above which their stamps stand in for their content.
const manyIgnored = 2000

// Snapshot is a place at the start of a run. Of the files' content it keeps only the ignore rules.
type Snapshot struct {
	// Head is empty outside a repository and before the first commit.
	Head string
	// OutwardLinks lists the links that lead out of the tree, except those under ignored folders.
	// A write through one of them goes unseen.
	OutwardLinks []string

	start *state
	// unvouched is the paths whose content the index does not vouch for. It is not saved.
	unvouched []string
	// ignoredFolders holds the outermost ignored folder of each untracked path that is in one. It is not saved.
	ignoredFolders map[string]string
}

// Take records a place. A failure of git is no error here: Compare reports it as Unknown.
//
// skip reports the root-relative slash paths that are exempt, a folder with all below it. It may be nil,
// must be safe for concurrent use, and has no say over control files.
func Take(place Place, skip func(path string) bool) (*Snapshot, error) {
	if _, err := os.Stat(place.Root); err != nil {
		return nil, fmt.Errorf("read the work tree: %w", err)
	}
	s := readState(place, orSkipNothing(skip), 0)
	unread := s.borrowIDs()
	inIgnoredFolder, err := s.inIgnoredFolders(unread)
	if err != nil {
		s.Unknown = err.Error()
	}
	snapshot := &Snapshot{
		start: s, OutwardLinks: s.outwardLinks(inIgnoredFolder),
		unvouched: slices.Clone(unread), ignoredFolders: inIgnoredFolder,
	}
	if s.Repo != nil {
		snapshot.Head = s.Repo.Head
	}
	if len(inIgnoredFolder) > manyIgnored {
		unread = slices.DeleteFunc(unread, func(path string) bool {
			f := s.Files[path]
			return inIgnoredFolder[path] != "" && f.Kind == regular && f.Stamp.reliable(s.At)
		})
	}
	s.hashFiles(unread, s.usesSHA1())
	return snapshot, nil
}

func orSkipNothing(skip func(string) bool) func(string) bool {
	if skip == nil {
		return func(string) bool { return false }
	}
	return skip
}

// borrowIDs takes from the index the ids of the files that are unchanged since git read them, which saves reading
// those. It returns the other paths.
func (s *state) borrowIDs() (unread []string) {
	if s.Repo == nil {
		return slices.Collect(maps.Keys(s.Files))
	}
	for path, f := range s.Files {
		f.ID = s.Repo.cachedID(path, f)
		if f.ID == "" {
			unread = append(unread, path)
			continue
		}
		f.Borrowed = true
		s.Files[path] = f
	}
	return unread
}

// inIgnoredFolders returns the outermost ignored folder of each of the paths that is untracked and lies in one.
func (s *state) inIgnoredFolders(paths []string) (map[string]string, error) {
	if s.Repo == nil {
		return nil, nil
	}
	return s.Repo.Ignore.outermostFolders(slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, tracked := s.Repo.Index[path]
		return tracked || isControl(path)
	}))
}

func (s *state) outwardLinks(except map[string]string) []string {
	var links []string
	for path, f := range s.Files {
		if f.Kind == link && except[path] == "" && !isControl(path) && s.leadsOut(path) {
			links = append(links, path)
		}
	}
	slices.Sort(links)
	return links
}

func (s *state) leadsOut(path string) bool {
	path = s.Place.locate(path)
	target, err := resolve(path)
	if err != nil {
		// A write through a dangling link creates its target.
		written, _ := os.Readlink(path)
		target = follow(filepath.Dir(path), written)
		target = filepath.Join(follow("", filepath.Dir(target)), filepath.Base(target))
	}
	relative, err := filepath.Rel(s.Place.Root, target)
	return err != nil || !filepath.IsLocal(relative)
}
