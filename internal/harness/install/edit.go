package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// hookFile is a parsed file of hooks. Its methods change only what the guard put there.
type hookFile struct {
	root    hujson.Value
	hasBOM  bool
	newline string
}

// The levels of indentation: the member "hooks", an event in it, and an item of the event's list.
const (
	hooksDepth = 1 + iota
	eventDepth
	itemDepth
)

func (f *hookFile) String() string {
	if f.hasBOM {
		return bom + f.root.String()
	}
	return f.root.String()
}

func (f *hookFile) indent(depth int) hujson.Extra {
	return hujson.Extra(f.newline + strings.Repeat("  ", depth))
}

// madeEnd ends a container that the guard made, with a space that no editor would put there.
func (f *hookFile) madeEnd(depth int) hujson.Extra {
	return append(hujson.Extra(" "), f.indent(depth)...)
}

// isSpare reports whether a value is a container that the guard made, and that is empty again.
func isSpare(value hujson.Value, depth int) bool {
	end := " \n" + strings.Repeat("  ", depth)
	text := strings.ReplaceAll(hujson.Value{Value: value.Value}.String(), "\r\n", "\n")
	return text == "{"+end+"}" || text == "["+end+"]"
}

// origin returns what ensure recorded of the file's earlier state.
func (f *hookFile) origin(key string) string {
	if found := member(&f.root, key); found != nil {
		return string(found.Name.AfterExtra)
	}
	return wasAbsent
}

// ensure returns the value of a member of the file's object. If there is none, it adds the empty one.
func (f *hookFile) ensure(key string, empty hujson.ValueTrimmed, origin string) (*hujson.Value, error) {
	top, ok := f.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it does not hold an object")
	}
	if member(&f.root, key) == nil {
		addMember(top, f.indent(hooksDepth), key, empty).Name.AfterExtra = hujson.Extra(origin)
	}
	return &member(&f.root, key).Value, nil
}

// removeIfSpare undoes ensure. The file must hold an object.
func (f *hookFile) removeIfSpare(key string) {
	removeMembers(f.root.Value.(*hujson.Object), func(m *hujson.ObjectMember) bool {
		return stringOf(m.Name) == key && isSpare(m.Value, hooksDepth)
	})
}

// setEntries makes these the guard's only entries.
func (f *hookFile) setEntries(entries map[string]*entry, origin string) error {
	hooks, err := f.ensure("hooks", &hujson.Object{AfterExtra: f.madeEnd(hooksDepth)}, origin)
	if err != nil {
		return err
	}
	events, ok := hooks.Value.(*hujson.Object)
	if !ok {
		return errors.New(`its "hooks" is not an object`)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if member(hooks, name) == nil {
			addMember(events, f.indent(eventDepth), name, &hujson.Array{AfterExtra: f.madeEnd(eventDepth)})
		}
		if listMember(hooks, name) == nil {
			return fmt.Errorf("its hooks for %s are not a list", name)
		}
	}
	f.placeAll(events, entries)
	return nil
}

// removeEntries removes the guard's entries, and the containers that it made for them.
func (f *hookFile) removeEntries() {
	hooks := member(&f.root, "hooks")
	if hooks == nil {
		return
	}
	if events, ok := hooks.Value.Value.(*hujson.Object); ok {
		f.placeAll(events, nil)
	}
	f.removeIfSpare("hooks")
}

func (f *hookFile) placeAll(events *hujson.Object, entries map[string]*entry) {
	for _, event := range events.Members {
		if list, ok := event.Value.Value.(*hujson.Array); ok {
			f.place(list, entries[stringOf(event.Name)])
		}
	}
	removeMembers(events, func(m *hujson.ObjectMember) bool { return isSpare(m.Value, eventDepth) })
}

// place leaves an event's list with one hook of the guard's, or with none if want is nil. A hook that is there
// already keeps its position, since a harness may trust a hook by it.
func (f *hookFile) place(list *hujson.Array, want *entry) {
	removeItems(list, func(item *hujson.Value) bool {
		if !isOwnItem(item) {
			if placeInGroup(item, want) {
				want = nil
			}
			return false
		}
		if want == nil {
			return true
		}
		replace(item, want.item())
		want = nil
		return false
	})
	if want != nil {
		addItem(list, f.indent(itemDepth), want.item())
	}
}

// placeInGroup is place for a group that holds a hook of the user's. It reports whether the wanted hook is now there.
// Under another matcher the guard would miss events, so it leaves such a group.
func placeInGroup(group *hujson.Value, want *entry) (placed bool) {
	hooks := listMember(group, "hooks")
	if hooks == nil {
		return false
	}
	fits := want != nil && want.grouped && matcherOf(group) == want.matcher
	removeItems(hooks, func(hook *hujson.Value) bool {
		if ownCommand(hook) == "" {
			return false
		}
		if placed || !fits {
			return true
		}
		replace(hook, want.hook)
		placed = true
		return false
	})
	return placed
}

// matcherOf returns "" for a group that matches everything.
func matcherOf(group *hujson.Value) string {
	matcher := member(group, "matcher")
	if matcher == nil || stringOf(matcher.Value) == "*" {
		return ""
	}
	return stringOf(matcher.Value)
}

// isOwnItem reports whether an item of an event's list is a hook of the guard's, or a group of nothing else.
func isOwnItem(item *hujson.Value) bool {
	hooks := listMember(item, "hooks")
	if hooks == nil {
		return ownCommand(item) != ""
	}
	isUsers := func(hook hujson.Value) bool { return ownCommand(&hook) == "" }
	return len(hooks.Elements) > 0 && !slices.ContainsFunc(hooks.Elements, isUsers)
}

// ownCommand returns the shell line of a hook of the guard's, and "" for any other value.
func ownCommand(hook *hujson.Value) string {
	if object, ok := hook.Value.(*hujson.Object); ok {
		for _, field := range object.Members {
			if line := stringOf(field.Value); IsOwnCommand(line) {
				return line
			}
		}
	}
	return ""
}
