package guard

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

const ruleScope = "scope"

// Fence is where a job's run may write. Its paths have slashes, and its patterns are relative to Root unless absolute.
type Fence struct {
	Root string `json:"root"`
	// Allowed is the job's scope. If it is empty, all that is not protected is allowed.
	Allowed   []string `json:"allowed,omitempty"`
	Protected []string `json:"protected"`
	// Scratch is the temporary folder, which is never out of scope.
	Scratch  string `json:"scratch,omitempty"`
	FoldCase bool   `json:"fold_case,omitempty"`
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
)

func scopeRule() *Rule {
	return &Rule{
		Name: ruleScope, Trips: "During a job's run, a call would write outside the job's scope, or to a protected file. Nothing lifts this.",
		Attended: Refuse, Unattended: Refuse, Scope: JobScope,
		check: func(d *decision) *Reason {
			for _, target := range d.Targets {
				if trespass := d.Fence.JudgeTarget(target); trespass != "" {
					r := tripped(ruleScope, d.Fence.Name(target.Real), trespass)
					r.path = d.Fence.Name(target.Real)
					if trespass == OutOfScope {
						r.Fact += ", which is " + strings.Join(d.Fence.Allowed, ", ")
					}
					return r
				}
			}
			return nil
		},
		fact: "%q is %s", limit: func(*Policy) []any { return []any{"lib/other.go", OutOfScope} },
		advice: "Leave it as it is. If the job needs that change, say so in your summary.",
	}
}

// Name is an absolute path as the fence's patterns would give it.
func (f *Fence) Name(path string) string {
	if path == f.Root {
		return "."
	}
	return strings.TrimPrefix(path, strings.TrimSuffix(f.Root, "/")+"/")
}

// Judge judges a change to a path as Name gives it. A protected path is so in any letter case.
func (f *Fence) Judge(name string) Trespass {
	switch {
	case Matches(f.Protected, name, true):
		return Protected
	case len(f.Allowed) > 0 && !Matches(f.Allowed, name, f.FoldCase):
		return OutOfScope
	}
	return ""
}

// JudgeTarget judges a write before it lands.
func (f *Fence) JudgeTarget(t Target) Trespass {
	name := f.Name(t.Real)
	holdsProtected := func(pattern string) bool {
		return name == "." || under(strings.ToLower(name), strings.ToLower(pattern))
	}
	if Matches(f.Protected, f.Name(t.Typed), true) || t.Tree && (under(t.Real, f.Root) || slices.ContainsFunc(f.Protected, holdsProtected)) {
		return Protected
	}
	trespass := f.Judge(name)
	if trespass == OutOfScope && !under(f.Root, t.Typed) && f.isScratch(t.Real) {
		return ""
	}
	return trespass
}

// isScratch leaves out the work tree's own surroundings, where that lies in the temporary folder itself.
func (f *Fence) isScratch(path string) bool {
	below, inside := strings.CutPrefix(f.Root, f.Scratch+"/")
	top, _, _ := strings.Cut(below, "/")
	return f.Scratch != "" && under(f.Scratch, path) && !under(f.Root, path) && (!inside || !under(f.Scratch+"/"+top, path))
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

// Glob escapes the brackets of a pattern that are part of a name, as in app/[id]. Only those of ranges, as in [a-z0-9], stay special.
func Glob(pattern string) string {
	var glob strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "[")
		if glob.WriteString(before); !found {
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
