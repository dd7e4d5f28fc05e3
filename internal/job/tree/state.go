package tree

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

// state is a place at one moment.
type state struct {
	Place Place
	// At is when the reading began, in nanoseconds.
	At int64
	listing
	// Repo is nil outside a repository, and when git failed for the reason in Unknown.
	Repo    *repo
	Unknown string
	// CopyDir is the folder of the copies, and Copied says where each file is among them.
	CopyDir string
	Copied  map[string]extent
}

// repo is what git knows at one moment.
type repo struct {
	Head  string
	Index map[string]entry
	// Staged holds HEAD's version of each path at which the index differs from it.
	Staged       map[string]version
	Refs         refs
	Ignore       ignoreRules
	ConfigDigest string
	HooksDigest  string
	SHA256       bool
	// FileMode is whether git heeds the executable bit.
	FileMode bool

	config       config
	indexWritten int64
}

// readState reads all but the content of files.
func readState(place Place, skip func(string) bool, expectedFiles int) *state {
	s := &state{Place: place, At: time.Now().UnixNano(), Unknown: place.Unknown}
	var walking sync.WaitGroup
	walking.Go(func() { s.listing = walk(place, skip, expectedFiles) })
	if place.usesGit() {
		var err error
		s.Repo, err = readRepo(place)
		if err != nil {
			s.Unknown = err.Error()
		}
	}
	walking.Wait()
	if s.Repo != nil {
		s.Repo.Ignore = readIgnoreRules(s)
		for path, e := range s.Repo.Index {
			if e.Version.Mode == submoduleMode {
				s.Nested[path] = true
			}
		}
	}
	return s
}

func readRepo(place Place) (*repo, error) {
	g := gitAt(place.Root)
	c, err := readConfig(g)
	if err != nil {
		return nil, err
	}
	r := &repo{
		config: c, ConfigDigest: c.digest, HooksDigest: c.hooksDigest(place),
		SHA256: c.values["extensions.objectformat"] == "sha256", FileMode: c.enabled("core.filemode", true),
	}
	if info, err := os.Stat(filepath.Join(gitDirOf(place.Root), "index")); err == nil {
		r.indexWritten = info.ModTime().UnixNano()
	}
	r.Head, err = g.head()
	if err != nil {
		return nil, err
	}
	r.Index, err = readIndex(g)
	if err != nil {
		return nil, err
	}
	r.Staged, err = readStaged(g, r.Head)
	if err != nil {
		return nil, err
	}
	r.Refs, err = readRefs(g, place)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// committed returns HEAD's version of a path.
func (r *repo) committed(path string) version {
	if v, ok := r.Staged[path]; ok {
		return v
	}
	return r.Index[path].Version
}

// cachedID returns the id that the index has for a file that is untouched since git read it, or "".
// A file from the tick in which the index was written may have changed unseen.
func (r *repo) cachedID(path string, f file) string {
	e := r.Index[path]
	olderThanIndex := f.Stamp.Changed != 0 && f.Stamp.Changed < r.indexWritten
	if e.stamp == f.Stamp && f.Stamp.Size > 0 && olderThanIndex {
		return e.Version.ID
	}
	return ""
}

// onDisk reports whether git would find a version in the work tree.
func (s *state) onDisk(path string, v version) bool {
	f := s.Files[path]
	if f.Kind == absent && s.Repo.Index[path].Sparse {
		return s.Repo.Index[path].Version == v
	}
	sameMode := f.Kind != regular || !s.Repo.FileMode || (f.Perm&0o100 != 0) == (v.Mode == executableMode)
	return f.holds(v) && sameMode
}

// isDirty reports whether a path is modified, staged or untracked.
func (s *state) isDirty(path string) bool {
	_, staged := s.Repo.Staged[path]
	return staged || !s.onDisk(path, s.Repo.committed(path))
}

func (s *state) usesSHA1() bool { return s.Repo != nil && !s.Repo.SHA256 }
