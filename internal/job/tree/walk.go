package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// listing is what a walk found. Folders themselves are not listed, so an empty one is no change.
type listing struct {
	Files map[string]file
	// Nested holds the top levels of submodules and nested repositories.
	Nested map[string]bool
	// Unreadable holds the reason for each path at and below which nothing is known.
	Unreadable map[string]string
}

type walker struct {
	place   Place
	skip    func(string) bool
	workers errgroup.Group
	mu      sync.Mutex
	listing
}

// walk lists the work tree and the control files. It reads no content and follows no link.
func walk(place Place, skip func(string) bool, expected int) listing {
	w := &walker{place: place, skip: skip}
	w.listing = listing{Files: make(map[string]file, expected), Nested: map[string]bool{}, Unreadable: map[string]string{}}
	w.workers.SetLimit(runtime.GOMAXPROCS(0))
	if place.CommonDir != "" {
		w.visit(".git/")
	}
	w.visit("")
	_ = w.workers.Wait()
	return w.listing
}

// visit lists the folder whose entries' paths begin with prefix.
func (w *walker) visit(prefix string) {
	dir, err := os.OpenFile(w.place.locate(prefix), openFlags, 0)
	if err != nil {
		w.fail(prefix, err)
		return
	}
	names, err := dir.Readdirnames(-1)
	if err != nil {
		w.fail(prefix, err)
	}
	var folders []string
	wanted := w.filter(prefix, names)
	for _, name := range names {
		path := prefix + w.place.gitName(name)
		if !wanted(path, name) {
			continue
		}
		f, err := statIn(dir, name)
		switch {
		case err != nil:
			w.fail(path, err)
		case f.Kind != folder:
			w.record(path, f)
		case path != ".git" || w.place.CommonDir == "":
			folders = append(folders, path+"/")
		}
	}
	_ = dir.Close()
	for _, below := range folders {
		started := w.workers.TryGo(func() error {
			w.visit(below)
			return nil
		})
		if !started {
			w.visit(below)
		}
	}
}

// filter returns the test for which entries of a folder matter. No skip exempts control files or ignore rules.
func (w *walker) filter(prefix string, names []string) func(path, name string) bool {
	if !isControl(prefix) {
		return func(path, name string) bool {
			if name == ".git" && prefix != "" {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.Nested[parent(path)] = true
			}
			return name == ".git" || name == ".gitignore" || !w.skip(path)
		}
	}
	present := setOf(names)
	isGitDir := path.Base(prefix) == ".git" || present["HEAD"] && (present["objects"] || present["commondir"])
	if isGitDir && !strings.Contains(prefix, ".git/hooks/") {
		return func(_, name string) bool { return controlsGit(name) }
	}
	return func(path, _ string) bool { return !isInert(path) }
}

// controlsGit names the entries of a git folder that decide what git runs and shows. Submodules keep theirs
// under modules.
func controlsGit(name string) bool {
	return name == "config" || name == "config.worktree" || name == "hooks" || name == "info" || name == "modules"
}

// isInert names what git writes by itself: a list of refs at each repack, and sample hooks in each new repository.
func isInert(path string) bool {
	isSample := strings.HasSuffix(path, ".sample") && !strings.HasPrefix(path, ".git/hooks/")
	return strings.HasSuffix(path, "/info/refs") || isSample
}

func (w *walker) record(path string, f file) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Files[path] = f
}

// fail notes an error, unless the path has merely vanished since it was listed.
func (w *walker) fail(path string, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Unreadable[strings.TrimSuffix(path, "/")] = err.Error()
}

func (l listing) isUnreadable(path string) bool {
	return l.Unreadable[""] != "" || atOrBelow(path, func(p string) bool { return l.Unreadable[p] != "" })
}

func (l listing) isNested(path string) bool {
	return atOrBelow(path, func(p string) bool { return l.Nested[p] })
}
