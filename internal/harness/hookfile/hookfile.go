// Package hookfile adds the guard's hooks to a user's JSON settings, and takes them out again. It keeps the
// file's order, comments, line ends, other hooks, mode and links.
package hookfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/syntax"

	"agent-guard/internal/sys/home"
)

// Command is the shell line for a hook. Whatever becomes of the binary it exits 0, since a failure would block
// the harness; fallback, if not empty, is then printed in the answer's place.
func Command(binary, harness, fallback string, args ...string) string {
	quoted, _ := syntax.Quote(binary, syntax.LangPOSIX)
	otherwise := "true"
	if fallback != "" {
		otherwise, _ = syntax.Quote(fallback, syntax.LangPOSIX)
		otherwise = "echo " + otherwise
	}
	return strings.Join(slices.Concat([]string{cmp.Or(quoted, "'"+binary+"'"), "hook", harness}, args, []string{"2>/dev/null ||", otherwise, mark}), " ")
}

// mark ends each of the guard's commands, and is how they are found again.
const mark = "# agent-guard"

// NotAnswering is what to tell the person in a Command's fallback.
const NotAnswering = "agent-guard: the guard is not answering, so this session is unguarded. Run agent-guard doctor."

// blank is a file that the guard made, with nothing in it.
const blank = "{\n}\n"

// Set makes these the guard's entries under "hooks", one for each event, after any others. With none it removes
// the guard's, and with them whatever it had made to hold them. It reports whether the file changed.
func Set(path string, entries map[string]any) (changed bool, err error) {
	before, after, err := plan(path, entries)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	target, mode := path, fs.FileMode(home.FileMode)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		info, _ := os.Stat(resolved)
		target, mode = resolved, info.Mode().Perm()
	} else if _, err := os.Lstat(path); err == nil {
		return false, fmt.Errorf("%s is a link to a file that does not exist", path)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && string(after) == blank {
		return true, os.Remove(path)
	}
	return true, cmp.Or(os.MkdirAll(filepath.Dir(target), home.DirMode), maybe.WriteFile(target, after, mode))
}

// Holds reports whether the file's entries are exactly these.
func Holds(path string, entries map[string]any) (bool, error) {
	before, after, err := plan(path, entries)
	return err == nil && bytes.Equal(before, after), err
}

// Binary returns the program that the file's entries call, or "" if it has none of the guard's.
func Binary(path string) string {
	data, _ := os.ReadFile(path)
	root, err := hujson.Parse(bytes.TrimPrefix(data, []byte(bom)))
	if err != nil {
		return ""
	}
	for value := range root.All() {
		if literal, ok := value.Value.(hujson.Literal); ok && strings.HasSuffix(literal.String(), mark) {
			for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(literal.String())) {
				if err == nil {
					return unquoted(word)
				}
				break
			}
		}
	}
	return ""
}

func unquoted(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		return part.Value
	case *syntax.DblQuoted:
		return strings.ReplaceAll((&syntax.Word{Parts: part.Parts}).Lit(), `\`, "")
	}
	return word.Lit()
}

const bom = "\ufeff"

func plan(path string, entries map[string]any) (before, after []byte, err error) {
	before, err = os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	text, hasBOM := bytes.CutPrefix(before, []byte(bom))
	if len(bytes.TrimSpace(text)) == 0 {
		if len(entries) == 0 {
			return before, before, nil
		}
		text = []byte(blank)
	}
	root, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return nil, nil, fmt.Errorf("%s does not parse, so it is left alone: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	e := editor{newline: map[bool]string{true: "\r\n", false: "\n"}[bytes.Contains(text, []byte("\r\n"))]}
	if err := e.set(&root, entries); err != nil {
		return nil, nil, fmt.Errorf("%s is left alone: %w", path, err)
	}
	if after = root.Pack(); hasBOM {
		after = append([]byte(bom), after...)
	}
	return before, after, nil
}

type editor struct{ newline string }

func (e editor) indent(depth int) hujson.Extra {
	return hujson.Extra(e.newline + strings.Repeat("  ", depth))
}

// made marks the end of a container that the guard made, with a space that no editor would put there.
func (e editor) made(depth int) hujson.Extra { return append(hujson.Extra(" "), e.indent(depth)...) }

func (e editor) set(root *hujson.Value, entries map[string]any) error {
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return errors.New("it does not hold an object")
	}
	hooks, ok := e.member(top, "hooks", &hujson.Object{AfterExtra: e.made(1)}, 1).(*hujson.Object)
	if !ok {
		return errors.New(`its "hooks" is not an object`)
	}
	for _, event := range slices.Sorted(maps.Keys(entries)) {
		if _, ok := e.member(hooks, event, &hujson.Array{AfterExtra: e.made(2)}, 2).(*hujson.Array); !ok {
			return fmt.Errorf("its hooks for %s are not a list", event)
		}
	}
	for _, m := range hooks.Members {
		if list, ok := m.Value.Value.(*hujson.Array); ok {
			e.place(list, entries[m.Name.Value.(hujson.Literal).String()])
		}
	}
	e.prune(hooks, 2)
	e.prune(top, 1)
	return nil
}

// member returns an object's value of that name, after adding the given one if it has none.
func (e editor) member(object *hujson.Object, name string, fresh hujson.ValueTrimmed, depth int) hujson.ValueTrimmed {
	for _, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return m.Value.Value
		}
	}
	added := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: e.indent(depth), Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: fresh}}
	// What follows the last value tells whether a comma follows it too.
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{}
	}
	object.Members = append(object.Members, added)
	return fresh
}

// place leaves the guard's entry where it is if it is right, since a harness may trust a hook by its position.
func (e editor) place(list *hujson.Array, entry any) {
	ours := func(v hujson.Value) bool { return bytes.Contains(v.Pack(), []byte(mark+`"`)) }
	at := slices.IndexFunc(list.Elements, ours)
	if entry == nil {
		list.Elements = without(list.Elements, ours, func(v *hujson.Value) *hujson.Value { return v })
		return
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry)
	value, _ := hujson.Parse(bytes.TrimSpace(text.Bytes()))
	if at >= 0 {
		if !sameJSON(list.Elements[at], value) {
			list.Elements[at].Value = value.Value
		}
		return
	}
	if n := len(list.Elements); n > 0 && list.Elements[n-1].AfterExtra != nil {
		value.AfterExtra = hujson.Extra{}
	}
	value.BeforeExtra = e.indent(3)
	list.Elements = append(list.Elements, value)
}

func sameJSON(a, b hujson.Value) bool {
	plain := func(v hujson.Value) string {
		var decoded any
		v = v.Clone()
		v.Standardize()
		_ = json.Unmarshal(v.Pack(), &decoded)
		return fmt.Sprint(decoded)
	}
	return plain(a) == plain(b)
}

// prune removes the containers that the guard made and that are empty again.
func (e editor) prune(object *hujson.Object, depth int) {
	object.Members = without(object.Members, func(m hujson.ObjectMember) bool {
		switch value := m.Value.Value.(type) {
		case *hujson.Object:
			return len(value.Members) == 0 && bytes.Equal(value.AfterExtra, e.made(depth))
		case *hujson.Array:
			return len(value.Elements) == 0 && bytes.Equal(value.AfterExtra, e.made(depth))
		}
		return false
	}, func(m *hujson.ObjectMember) *hujson.Value { return &m.Value })
}

// without removes items, and keeps a comma after the last one if there was one.
func without[T any](items []T, gone func(T) bool, value func(*T) *hujson.Value) []T {
	comma := len(items) > 0 && value(&items[len(items)-1]).AfterExtra != nil
	if items = slices.DeleteFunc(items, gone); comma && len(items) > 0 {
		last := value(&items[len(items)-1])
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	}
	return items
}
