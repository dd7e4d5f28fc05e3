// Package shell tells from a command's text what it would write. It sees only what parsing can: literal paths.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// pathLimit is the longest name or folder that is followed. No system takes a longer path.
	pathLimit = 4096
	// joinedLimit bounds the bytes of all the paths that are put below a folder, each of which repeats it.
	joinedLimit = 4 << 20
	// nestingLimit bounds `sh -c` inside `sh -c`.
	nestingLimit = 4
)

// Effects is what a command is seen to do. Paths are as typed, below any `cd`; a relative one is relative to
// where the command starts, one may begin with ~, and one may be a glob.
type Effects struct {
	// Command is the command without its comments.
	Command string
	Writes  []string
	// Removes is the paths that go with all that is below them.
	Removes []string
	// Puts is what cp, mv and ln put at a destination, which may be a folder.
	Puts []Put
	// RunsOn means that a command which changes no file follows one that does, so a failure may be the later one's.
	RunsOn bool
}

// Put is a file called Name that lands at To, or in it.
type Put struct{ To, Name string }

// Analyze reads a command. One that does not parse has no effects.
func Analyze(command string) Effects {
	w := walker{Effects: &Effects{Command: command}, joined: new(int)}
	if file := parse(command); file != nil {
		w.walk(file)
		w.Command = withoutComments(command, file)
	}
	return *w.Effects
}

// unknown stands for a word or a folder that only running the command would tell.
const unknown = "\x00"

// walker goes through a script in order, and collects its effects.
type walker struct {
	*Effects
	// dir is where `cd` has led so far: empty at the start, and possibly unknown.
	dir string
	// depth counts the `sh -c` around the script.
	depth int
	// physical means that a `cd -P` has followed links, so that the way back is not the way there.
	physical bool
	// joined counts towards joinedLimit.
	joined *int
}

func (w *walker) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			// A `cd` in a subshell ends with it.
			if node != root {
				inner := *w
				inner.walk(node)
				return false
			}
		case *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause:
			// Whether a `cd` in a branch or a loop ran cannot be told.
			if node != root {
				inner := *w
				inner.walk(node)
				if inner.dir != w.dir {
					w.dir = unknown
				}
				return false
			}
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				w.pipe(node)
				return false
			}
		case *syntax.FuncDecl:
			return false
		case *syntax.Stmt:
			if node.Background && node != root {
				inner := *w
				inner.walk(node)
				return false
			}
			if _, isCall := node.Cmd.(*syntax.CallExpr); isCall {
				w.RunsOn = len(w.Writes)+len(w.Removes)+len(w.Puts) > 0
			}
			for _, redirect := range node.Redirs {
				if slices.Contains(outputs, redirect.Op) {
					w.add(&w.Writes, literal(redirect.Word))
				}
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word)
			}
			w.call(words)
		}
		return true
	})
}

// pipe walks the two sides of a pipe. Each is a subshell, except that zsh runs the last one itself.
func (w *walker) pipe(node *syntax.BinaryCmd) {
	first := *w
	first.walk(node.X)
	last := *w
	last.walk(node.Y)
	if last.dir != w.dir {
		w.dir = unknown
	}
}

// outputs is the redirections that write to a file.
var outputs = []syntax.RedirOperator{
	syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll, syntax.RdrInOut,
}

// locate returns a path as seen from where the command starts. It keeps "..", whose meaning depends on links.
func (w *walker) locate(name string) string {
	switch {
	case name == "" || name == unknown || len(name) > pathLimit:
		return unknown
	case path.IsAbs(name) || name[0] == '~' || w.dir == "":
		return name
	case w.dir == unknown || len(w.dir) > pathLimit || *w.joined > joinedLimit:
		return unknown
	}
	*w.joined += len(w.dir) + len(name)
	return strings.TrimSuffix(w.dir, "/") + "/" + name
}

// isKnownFile reports whether a located path is neither unknown nor a device.
func isKnownFile(located string) bool {
	return located != unknown && !strings.HasPrefix(located, "/dev/")
}

func (w *walker) add(list *[]string, names ...string) {
	for _, name := range names {
		if located := w.locate(name); isKnownFile(located) {
			*list = append(*list, located)
			w.RunsOn = false
		}
	}
}

// literal returns a word's text without its quotes, or unknown if it holds an expansion.
func literal(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			// It may be a brace expansion.
			if strings.Contains(part.Value, "{") && strings.Contains(part.Value, "}") {
				return unknown
			}
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return unknown
				}
				text.WriteString(strings.ReplaceAll(lit.Value, `\"`, `"`))
			}
		default:
			return unknown
		}
	}
	return text.String()
}
