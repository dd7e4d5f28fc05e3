package tree

import (
	"fmt"
	"strconv"
	"strings"
)

// version is what git holds for a path. The zero value is an absent path.
type version struct {
	_    struct{} `cbor:",toarray"`
	Mode string
	ID   string
}

const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
	// conflictMode marks a path with several stages. Its ID is theirs, joined.
	conflictMode = "conflict"
)

// isBlob reports whether the version is the content of one file or link.
func (v version) isBlob() bool {
	return v.ID != "" && v.Mode != submoduleMode && v.Mode != conflictMode
}

func versionOf(mode, id string) version {
	if mode == "000000" {
		return version{}
	}
	return version{Mode: mode, ID: id}
}

// entry is a path's place in the index.
type entry struct {
	_       struct{} `cbor:",toarray"`
	Version version
	// Sparse is git's skip-worktree bit: the file need not be on disk.
	Sparse bool
	// stamp is the file's when git last read it.
	stamp stamp
}

func readIndex(g git) (map[string]entry, error) {
	out, err := g.run("", "ls-files", "--stage", "-t", "--debug", "-z")
	index := make(map[string]entry, strings.Count(out, "\x00"))
	for out != "" {
		// A record is "TAG MODE ID STAGE\tPATH\0", followed by indented lines of status.
		var header, path string
		header, out, _ = strings.Cut(out, "\t")
		path, out, _ = strings.Cut(out, "\x00")
		if len(header) < len("H 100644 x 0") {
			return nil, fmt.Errorf("git ls-files printed the unknown record %q", header)
		}
		mode := header[2:8]
		id := header[9 : len(header)-2]
		e := entry{Version: versionOf(mode, id), Sparse: header[0] == 'S'}
		e.stamp, out = cutStamp(out)
		// Any stage but 0 is a side of a conflict.
		if !strings.HasSuffix(header, " 0") {
			e = entry{Version: version{Mode: conflictMode, ID: index[path].Version.ID + header}}
		}
		index[path] = e
	}
	return index, err
}

// cutStamp consumes the status lines of one record. Git does not promise their form;
// another form gives a stamp that matches no file, and the file is read instead.
func cutStamp(out string) (s stamp, rest string) {
	for strings.HasPrefix(out, "  ") {
		var line string
		line, out, _ = strings.Cut(out[2:], "\n")
		switch name, value, _ := strings.Cut(line, ": "); name {
		case "ctime":
			s.Changed = nanoseconds(value)
		case "mtime":
			s.Modified = nanoseconds(value)
		case "dev":
			_, inode, _ := strings.Cut(value, "ino: ")
			s.Inode = uint32(number(inode))
		case "size":
			size, _, _ := strings.Cut(value, "\t")
			s.Size = number(size)
		}
	}
	return s, out
}

func nanoseconds(text string) int64 {
	seconds, fraction, _ := strings.Cut(text, ":")
	return number(seconds)*1e9 + number(fraction)
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// difference is a path's change between two trees. For a merge, before is the first parent's.
type difference struct {
	path          string
	before, after version
}

// diff runs one of git's diff commands in the form that reads no content.
func (g git) diff(input, command string, args ...string) ([]difference, error) {
	form := []string{
		command, "-r", "-z", "--raw", "--no-abbrev", "--no-renames",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}
	out, err := g.run(input, append(form, args...)...)
	var differences []difference
	for records := split(out, "\x00"); len(records) >= 2; records = records[2:] {
		// A header has the modes of all sides, then their ids, then a status.
		fields := strings.Fields(strings.TrimLeft(records[0], ":"))
		sides := len(fields) / 2
		if sides < 2 {
			return nil, fmt.Errorf("git %s printed the unknown record %q", command, records[0])
		}
		modes := fields[:sides]
		ids := fields[sides:]
		differences = append(differences, difference{
			path:   records[1],
			before: versionOf(modes[0], ids[0]),
			after:  versionOf(modes[sides-1], ids[sides-1]),
		})
	}
	return differences, err
}

// diffCommits lists what commits changed: for a merge, the paths that differ from every parent.
func (g git) diffCommits(ids []string) ([]difference, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return g.diff(join("", ids, "\n"), "diff-tree", "--stdin", "--root", "-c", "--no-commit-id")
}

// readStaged returns HEAD's version of each path at which the index differs from it.
func readStaged(g git, head string) (map[string]version, error) {
	if head == "" {
		empty, err := g.run("", "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return nil, err
		}
		head = strings.TrimSpace(empty)
	}
	differences, err := g.diff("", "diff-index", "--cached", head, "--")
	staged := make(map[string]version, len(differences))
	for _, d := range differences {
		staged[d.path] = d.before
	}
	return staged, err
}
