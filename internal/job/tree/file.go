package tree

import (
	"io/fs"
	"time"
)

// file is what the disk holds at a path. The zero value is an absent file.
type file struct {
	_     struct{} `cbor:",toarray"`
	Kind  kind
	Perm  fs.FileMode
	Stamp stamp
	// ID is the git object id of the content or the link target, and empty if the stamp has to stand in.
	ID string
	// UnixID is the id with CRLF turned into LF, if that differs.
	UnixID string
	// Borrowed is set when ID comes from the index, where line endings may have been converted.
	Borrowed bool
}

type kind uint8

const (
	absent kind = iota
	regular
	link
	folder
	special
)

// stamp is the part of a file's status that a write changes. Times are in nanoseconds.
type stamp struct {
	_    struct{} `cbor:",toarray"`
	Size int64
	// Changed is the ctime, which no program can set back. It is zero where the system has none.
	Changed  int64
	Modified int64
	// Inode is cut to the width that git keeps.
	Inode uint32
}

// reliable reports whether every write after the given time must alter the stamp.
// A write within the same tick of the file system's clock need not.
func (s stamp) reliable(at int64) bool {
	tick := 50 * time.Millisecond
	// A time in whole seconds suggests a file system with a coarse clock.
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.Changed != 0 && s.Changed+int64(tick) < at
}

// holds reports whether the file has the content and type of a version.
func (f file) holds(v version) bool {
	if f.Kind == absent || v == (version{}) {
		return f.Kind == absent && v == version{}
	}
	return (f.ID == v.ID || f.UnixID == v.ID) && (f.Kind != link || v.Mode == linkMode)
}

// changeTo names the difference from a later state, and returns "" if there is none.
func (f file) changeTo(later file) string {
	switch {
	case f.Kind == later.Kind && f.Kind == absent:
		return ""
	case f.Kind == absent:
		return "added"
	case later.Kind == absent:
		return "deleted"
	case f.Kind != later.Kind:
		return "type"
	case f.Kind != special && !f.sameContent(later):
		return "modified"
	case f.Perm != later.Perm:
		return "mode"
	}
	return ""
}

func (f file) sameContent(later file) bool {
	if f.ID == "" || later.ID == "" {
		return f.Stamp == later.Stamp
	}
	return f.Stamp.Size == later.Stamp.Size && (f.ID == later.ID || f.Borrowed && f.ID == later.UnixID)
}
