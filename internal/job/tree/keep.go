package tree

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"agent-guard/internal/sys/home"
)

// keptFile lists what a folder of kept copies holds.
const keptFile = "kept.json"

// kept is the work from before a run that the run changed.
type kept struct {
	Root    string     `json:"root"`
	Files   []keptPath `json:"files"`
	Stashes []stash    `json:"stashes"`
	// Commits are those that no branch holds any more.
	Commits []string `json:"commits"`
}

// keptPath is one path as it was before the run.
type keptPath struct {
	// Path is bytes, as a file's name need not be valid UTF-8.
	Path []byte      `json:"path"`
	Kind kind        `json:"kind"`
	Perm fs.FileMode `json:"perm"`
	At   extent      `json:"at"`
	// Staged is the version that the index held, if HEAD held another.
	Staged version `json:"staged,omitzero"`
	// Lost is unset if the run changed the file and left its earlier lines in it.
	Lost bool `json:"lost"`
}

// Keep saves in a new folder those of the copies that the report shows a need for, and all of them if it is
// incomplete. It makes no folder if there are none. It returns the lost paths of which there is no copy.
func (s *Snapshot) Keep(dir string, report Report) (uncopied []string, err error) {
	start := s.start
	if start.CopyDir == "" {
		return nil, nil
	}
	isLost := map[string]bool{}
	if report.Unknown != "" {
		for path := range start.Copied {
			isLost[path] = false
		}
	}
	for _, change := range report.Changes {
		if change.LostWork || change.Mixed || change.Nested {
			isLost[change.Path] = change.LostWork
		}
	}
	k := kept{Root: start.Place.Root, Stashes: report.droppedStashes, Commits: report.DroppedCommits}
	for _, path := range slices.Sorted(maps.Keys(isLost)) {
		if before, ok := start.asItWas(path); ok {
			before.Lost = isLost[path]
			k.Files = append(k.Files, before)
		} else if isLost[path] {
			uncopied = append(uncopied, path)
		}
	}
	if len(k.Files)+len(k.Stashes)+len(k.Commits) == 0 {
		return uncopied, nil
	}
	return uncopied, k.write(dir, start.CopyDir)
}

// asItWas describes a path at the start, and reports whether it can be brought back.
func (s *state) asItWas(path string) (keptPath, bool) {
	f := s.Files[path]
	at, copied := s.Copied[path]
	before := keptPath{Path: []byte(path), Kind: f.Kind, Perm: f.Perm, At: at}
	_, isStaged := s.Repo.Staged[path]
	if v := s.Repo.Index[path].Version; isStaged && v.isBlob() {
		before.Staged = v
	}
	wasDeleted := f.Kind == absent && s.Repo.committed(path) != version{}
	return before, copied || wasDeleted || f.Kind == absent && isStaged
}

// write fills a new folder with the listed files, from the folder of all copies.
func (k *kept) write(dir, from string) (err error) {
	if err := os.MkdirAll(dir, home.DirMode); err != nil {
		return err
	}
	content, err := createPrivate(filepath.Join(dir, contentFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, content.Sync(), content.Close()) }()
	var offset int64
	for i := range k.Files {
		at := &k.Files[i].At
		data, err := readExtent(from, *at)
		if err != nil {
			return err
		}
		if _, err := content.Write(data); err != nil {
			return err
		}
		at.Offset = offset
		offset += at.Size
	}
	err = os.Rename(filepath.Join(from, packFile), filepath.Join(dir, packFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	list, err := json.Marshal(k)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, keptFile), list, home.FileMode)
}
