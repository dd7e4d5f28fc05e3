package shell

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// sizeLimit is the longest command that is parsed.
	sizeLimit = 256 << 10
	// callsLimit bounds the parser's recursion, at some hundreds of nested brackets. A full stack would end the process.
	callsLimit = 5000
	// printedDepthLimit is the deepest tree that is printed. The printer does each line's work again for each level.
	printedDepthLimit = 64
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse returns nil for a command that is malformed or beyond the limits.
func parse(command string) *syntax.File {
	if len(command) > sizeLimit {
		return nil
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(shallowReader{strings.NewReader(command)}, "")
	if err != nil {
		return nil
	}
	return file
}

// shallowReader fails once its caller has recursed too far. The parser has no such limit, but reads in small pieces.
type shallowReader struct{ text *strings.Reader }

var errTooDeep = errors.New("the command is nested too deeply")

func (r shallowReader) Read(into []byte) (int, error) {
	var caller [1]uintptr
	hasBegun := int64(r.text.Len()) < r.text.Size()
	if hasBegun && runtime.Callers(callsLimit, caller[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(into)
}

// withoutComments returns a command as its tree gives it, if it may have a comment.
func withoutComments(command string, file *syntax.File) string {
	if !strings.Contains(command, "#") || depth(file) > printedDepthLimit {
		return command
	}
	var printed strings.Builder
	if syntax.NewPrinter().Print(&printed, file) != nil {
		return command
	}
	return printed.String()
}

// depth counts the levels of a tree. A chain of commands is one level, however long.
func depth(root syntax.Node) (deepest int) {
	levels := []int{0}
	syntax.Walk(root, func(node syntax.Node) bool {
		level := levels[len(levels)-1]
		switch node.(type) {
		case nil:
			levels = levels[:len(levels)-1]
		case *syntax.Stmt, *syntax.BinaryCmd:
			levels = append(levels, level)
		default:
			levels = append(levels, level+1)
			deepest = max(deepest, level+1)
		}
		return true
	})
	return deepest
}
