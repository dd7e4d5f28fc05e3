package tree

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ignoreRules is a copy of git's ignore rules, so that a run cannot change them after the fact.
type ignoreRules struct {
	// Files holds each .gitignore by its path.
	Files map[string]string
	// Excludes is the user's file followed by the repository's, which has the last word.
	Excludes string
	FoldCase bool
}

func readIgnoreRules(s *state) ignoreRules {
	c := s.Repo.config
	global := readSmall(c.excludesFile(s.Place.Root))
	local := readSmall(s.Place.locate(".git/info/exclude"))
	rules := ignoreRules{
		Files:    map[string]string{},
		Excludes: string(global) + "\n" + string(local),
		FoldCase: c.enabled("core.ignorecase", false),
	}
	for path, f := range s.Files {
		if f.Kind == regular && (path == ".gitignore" || strings.HasSuffix(path, "/.gitignore")) && !isControl(path) {
			rules.Files[path] = string(readSmall(s.Place.locate(path)))
		}
	}
	return rules
}

// match returns those of the paths that the rules ignore. A folder's path ends with a slash.
// Git does the matching, in a scratch repository that holds nothing but the rules.
func (r ignoreRules) match(paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(paths) == 0 {
		return ignored, nil
	}
	scratch, err := os.MkdirTemp("", "agent-guard-ignore-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := r.writeRepository(scratch); err != nil {
		return nil, err
	}
	// A real file displaces the user's excludes, since the null device is no file on Windows.
	g := gitAt(scratch).withOptions("--git-dir=.git",
		"-c", "core.excludesFile=.git/info/exclude", "-c", "core.ignoreCase="+strconv.FormatBool(r.FoldCase))
	// The prefix keeps a leading colon from being read as pathspec magic.
	out, err := g.withEnv("GIT_FLUSH=0").lookUp(join("./", paths, "\x00"), "check-ignore", "--no-index", "--stdin", "-z")
	for _, path := range split(out, "\x00") {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}

// outermostFolders returns, for each of the paths that lies in an ignored folder, the outermost such folder.
func (r ignoreRules) outermostFolders(paths []string) (map[string]string, error) {
	var folders []string
	for folder := range foldersAbove(slices.Values(paths)) {
		folders = append(folders, folder+"/")
	}
	ignored, err := r.match(folders)
	// All that is below an ignored folder is ignored too.
	byFolder := map[string]string{}
	for slashed := range ignored {
		folder := strings.TrimSuffix(slashed, "/")
		top := folder
		for ignored[parent(top)+"/"] {
			top = parent(top)
		}
		byFolder[folder] = top
	}
	outermost := map[string]string{}
	for _, path := range paths {
		if top, ok := byFolder[parent(path)]; ok {
			outermost[path] = top
		}
	}
	return outermost, err
}

// foldersAbove returns every folder that holds one of the paths, at any depth.
func foldersAbove(paths iter.Seq[string]) map[string]bool {
	folders := map[string]bool{}
	for path := range paths {
		for folder := parent(path); folder != "" && !folders[folder]; folder = parent(folder) {
			folders[folder] = true
		}
	}
	return folders
}

func (r ignoreRules) writeRepository(root string) error {
	skeleton := map[string]string{
		".git/HEAD":         "ref: refs/heads/main\n",
		".git/objects/keep": "",
		".git/refs/keep":    "",
		".git/info/exclude": r.Excludes,
	}
	for _, files := range []map[string]string{skeleton, r.Files} {
		for path, content := range files {
			path = filepath.Join(root, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
