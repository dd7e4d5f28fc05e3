package install

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// These functions edit a JSON syntax tree so that removing undoes adding, byte for byte, and no comment is lost.
// In that tree a comma follows a container's last value exactly if the value's AfterExtra is not nil.

// member returns an object's member of that name, or nil. Of several, the last counts.
func member(object *hujson.Value, name string) *hujson.ObjectMember {
	if o, ok := object.Value.(*hujson.Object); ok {
		for i := range slices.Backward(o.Members) {
			if stringOf(o.Members[i].Name) == name {
				return &o.Members[i]
			}
		}
	}
	return nil
}

// listMember returns an object's list of that name, or nil.
func listMember(object *hujson.Value, name string) *hujson.Array {
	found := member(object, name)
	if found == nil {
		return nil
	}
	list, _ := found.Value.Value.(*hujson.Array)
	return list
}

func stringOf(value hujson.Value) string {
	literal, _ := value.Value.(hujson.Literal)
	return literal.String()
}

func endsInComma(container hujson.ValueTrimmed) bool {
	switch c := container.(type) {
	case *hujson.Object:
		return len(c.Members) > 0 && c.Members[len(c.Members)-1].Value.AfterExtra != nil
	case *hujson.Array:
		return len(c.Elements) > 0 && c.Elements[len(c.Elements)-1].AfterExtra != nil
	}
	return false
}

func addMember(
	object *hujson.Object, indent hujson.Extra, name string, value hujson.ValueTrimmed,
) *hujson.ObjectMember {
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: indent, Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if endsInComma(object) {
		added.Value.AfterExtra = hujson.Extra{}
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1]
}

func addItem(list *hujson.Array, indent hujson.Extra, value any) {
	added := hujson.Value{BeforeExtra: indent, Value: encode(value).Value}
	if endsInComma(list) {
		added.AfterExtra = hujson.Extra{}
	}
	list.Elements = append(list.Elements, added)
}

// replace leaves a value alone if it differs only in its layout.
func replace(old *hujson.Value, value any) {
	fresh := encode(value)
	if reflect.DeepEqual(decode(*old), decode(fresh)) {
		return
	}
	inner := comments(&hujson.Value{Value: old.Value})
	old.BeforeExtra = slices.Concat(old.BeforeExtra, inner)
	old.Value = fresh.Value
}

func encode(value any) hujson.Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	parsed, _ := hujson.Parse(text.Bytes())
	return parsed
}

func decode(value hujson.Value) (decoded any) {
	value = value.Clone()
	value.Standardize()
	_ = json.Unmarshal(value.Pack(), &decoded)
	return decoded
}

// removeItems calls gone once for each item, in order. That function may change an item that stays.
func removeItems(list *hujson.Array, gone func(*hujson.Value) bool) {
	parts := func(item *hujson.Value) []*hujson.Value { return []*hujson.Value{item} }
	list.Elements = remove(list.Elements, &list.AfterExtra, endsInComma(list), gone, parts)
}

func removeMembers(object *hujson.Object, gone func(*hujson.ObjectMember) bool) {
	parts := func(m *hujson.ObjectMember) []*hujson.Value { return []*hujson.Value{&m.Name, &m.Value} }
	object.Members = remove(object.Members, &object.AfterExtra, endsInComma(object), gone, parts)
}

// remove returns the items that stay. The comments of the others pass to the next item, or to the container's end.
func remove[T any](items []T, end *hujson.Extra, comma bool, gone func(*T) bool, parts func(*T) []*hujson.Value) []T {
	var kept []T
	var orphans hujson.Extra
	for _, item := range items {
		if gone(&item) {
			orphans = append(orphans, comments(parts(&item)...)...)
			continue
		}
		first := parts(&item)[0]
		first.BeforeExtra = slices.Concat(orphans, first.BeforeExtra)
		orphans = nil
		kept = append(kept, item)
	}
	*end = slices.Concat(orphans, *end)
	if len(kept) == 0 {
		return nil
	}
	lastParts := parts(&kept[len(kept)-1])
	last := lastParts[len(lastParts)-1]
	if comma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		*end = slices.Concat(last.AfterExtra, *end)
		last.AfterExtra = nil
	}
	return kept
}

// comments returns the comments in and around values, each with its surrounding space.
func comments(values ...*hujson.Value) (found hujson.Extra) {
	for _, value := range values {
		for v := range value.All() {
			var inner hujson.Extra
			switch container := v.Value.(type) {
			case *hujson.Object:
				inner = container.AfterExtra
			case *hujson.Array:
				inner = container.AfterExtra
			}
			for _, extra := range []hujson.Extra{v.BeforeExtra, inner, v.AfterExtra} {
				if !extra.IsStandard() {
					found = append(found, extra...)
				}
			}
		}
	}
	return found
}
