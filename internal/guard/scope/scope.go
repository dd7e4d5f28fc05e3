// Package scope judges whether a job's run may change a path. It is pure: the engine resolves the paths.
package scope

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// WriteScope is where a job's run may write.
// Its paths have slashes, and its patterns are relative to Root unless absolute.
type WriteScope struct {
	Root string `json:"root"`
	// Allowed is the job's scope. If it is empty, all that is not protected is allowed.
	Allowed   []string `json:"allowed,omitempty"`
	Protected []string `json:"protected"`
	// Scratch is the temporary folder, and SystemScratch is /tmp. Neither is ever out of scope.
	SystemScratch string `json:"system_scratch,omitempty"`
	Scratch       string `json:"scratch,omitempty"`
	FoldCase      bool   `json:"fold_case,omitempty"`
}

// Target is a path that a call would change: as it was typed, made absolute, and with its links resolved.
type Target struct {
	Typed, Real string
	// Tree means that all below it goes too.
	Tree bool
}

// Trespass is what is wrong with a change. It is empty if nothing is.
type Trespass string

// The trespasses.
const (
	OutOfScope Trespass = "outside the job's scope"
	Protected  Trespass = "protected"
	// Private is a file that the user kept out of git, and that the run put into it.
	Private Trespass = "a file that you keep out of git"
)

// Name is an absolute path as the scope's patterns would give it.
func (s *WriteScope) Name(path string) string {
	path = s.respell(path)
	if path == s.Root {
		return "."
	}
	return strings.TrimPrefix(path, strings.TrimSuffix(s.Root, "/")+"/")
}

// respell gives a path in the work tree the root's own letter case, where the file system takes any.
func (s *WriteScope) respell(path string) string {
	n := len(s.Root)
	if s.FoldCase && len(path) >= n && strings.EqualFold(path[:n], s.Root) && under(path[:n], path) {
		return s.Root + path[n:]
	}
	return path
}

// Judge judges a change to a path as Name gives it. A protected path is so in any letter case.
func (s *WriteScope) Judge(name string) Trespass {
	switch {
	case Matches(s.Protected, name, true):
		return Protected
	case len(s.Allowed) > 0 && !Matches(s.Allowed, name, s.FoldCase):
		return OutOfScope
	}
	return ""
}

// JudgeTarget judges a write before it lands.
func (s *WriteScope) JudgeTarget(t Target) Trespass {
	t.Typed = s.respell(t.Typed)
	t.Real = s.respell(t.Real)
	name := s.Name(t.Real)
	holdsProtected := func(pattern string) bool {
		return name == "." || under(strings.ToLower(name), strings.ToLower(pattern))
	}
	removesProtected := t.Tree && (under(t.Real, s.Root) || slices.ContainsFunc(s.Protected, holdsProtected))
	if removesProtected || Matches(s.Protected, s.Name(t.Typed), true) {
		return Protected
	}
	trespass := s.Judge(name)
	isScratch := s.isScratch(s.Scratch, t.Real) || s.isScratch(s.SystemScratch, t.Real)
	if trespass == OutOfScope && !under(s.Root, t.Typed) && isScratch {
		return ""
	}
	return trespass
}

// isScratch leaves out the work tree's own surroundings, where that lies in the temporary folder itself.
func (s *WriteScope) isScratch(scratch, path string) bool {
	below, inside := strings.CutPrefix(s.Root, scratch+"/")
	top, _, _ := strings.Cut(below, "/")
	nearWorkTree := under(s.Root, path) || inside && under(scratch+"/"+top, path)
	return scratch != "" && under(scratch, path) && !nearWorkTree
}

func under(folder, path string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.Index(path, ":/") == 1
}

// Matches reports whether a pattern names the path, a folder above it, or matches it as a glob.
func Matches(patterns []string, name string, foldCase bool) bool {
	plain := func(text string) string {
		if foldCase {
			text = strings.ToLower(text)
		}
		return norm.NFC.String(text)
	}
	name = plain(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = plain(pattern)
		return isAbsolute(pattern) == isAbsolute(name) && (pattern == "." || under(pattern, name) ||
			strings.ContainsAny(pattern, "*?[{") && doublestar.MatchUnvalidated(Glob(pattern), name))
	})
}

// Glob escapes the brackets of a pattern that are part of a name, as in app/[id].
// Only those of ranges, as in [a-z0-9], stay special.
func Glob(pattern string) string {
	var glob strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "[")
		glob.WriteString(before)
		if !found {
			return glob.String()
		}
		class, _, closed := strings.Cut(after, "]")
		ranges := closed && class != "" && len(class)%3 == 0
		for i := 1; i < len(class); i += 3 {
			ranges = ranges && class[i] == '-'
		}
		if !ranges && !strings.HasSuffix(before, `\`) {
			glob.WriteByte('\\')
		}
		glob.WriteByte('[')
		pattern = after
	}
}
