package install

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// writer lays out settings files in all the ways that people do.
type writer struct {
	*rand.Rand
	// loose allows comments and trailing commas.
	loose bool
}

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) space() string {
	if w.loose && w.IntN(6) == 0 {
		return w.pick(" // why\n", "/* why */", "// "+guardsHook("/gone")+"\r\n")
	}
	return w.pick("", "", " ", "\n", "\n  ", "\n    ", "\r\n\t")
}

func (w writer) container(brackets string, items ...string) string {
	for i, item := range items {
		items[i] = w.space() + item + w.space()
	}
	text := strings.Join(items, ",")
	if w.loose && len(items) > 0 && w.IntN(3) == 0 {
		text += ","
	}
	return brackets[:1] + text + w.space() + brackets[1:]
}

func (w writer) member(name, value string) string {
	return `"` + name + `"` + w.space() + ":" + w.space() + value
}

// some returns up to two of what next gives.
func (w writer) some(next func() string) (items []string) {
	for range w.IntN(3) {
		items = append(items, next())
	}
	return items
}

// file returns settings whose hooks are picked from these.
func (w writer) file(hooks ...string) string {
	group := func() string {
		members := w.some(func() string { return w.member("matcher", w.pick(`"*"`, `"Bash"`)) })
		list := w.container("[]", w.some(func() string { return w.pick(hooks...) })...)
		return w.container("{}", append(members, w.member("hooks", list))...)
	}
	event := func() string {
		return w.member(w.pick("Before", "After", "Other"), w.container("[]", w.some(group)...))
	}
	members := w.some(func() string { return w.member("theme", `"dark"`) })
	if w.IntN(4) > 0 {
		members = append(members, w.member("hooks", w.container("{}", w.some(event)...)))
	}
	w.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return w.pick("", "", bom) + w.space() + w.container("{}", members...) + w.space()
}

func forEachSeed(t *testing.T, test func(*testing.T, writer, *Hooks)) {
	h := hooksIn(t, "")
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			test(t, writer{rand.New(rand.NewPCG(seed, 0)), seed%2 == 0}, h)
		})
	}
}

func TestAnyRoundTripRestoresEveryByte(t *testing.T) {
	forEachSeed(t, func(t *testing.T, w writer, h *Hooks) {
		original := w.file(usersHook)
		must(t, os.WriteFile(h.Path(), []byte(original), 0o600))
		set(t, h, "/old", true)
		set(t, h, binary, true)
		set(t, h, binary, false)
		if restored := set(t, h, "", true); restored != original {
			t.Errorf("%q became %q", original, restored)
		}
	})
}

func TestWhereverTheGuardsHooksWereMovedTheUsersStay(t *testing.T) {
	forEachSeed(t, func(t *testing.T, w writer, h *Hooks) {
		original := w.file(usersHook, guardsHook("/old"))
		must(t, os.WriteFile(h.Path(), []byte(original), 0o600))
		for _, text := range []string{set(t, h, binary, true), set(t, h, binary, false), set(t, h, "", true)} {
			for _, kept := range []string{usersHook, "why", "/gone", "theme"} {
				if strings.Count(text, kept) != strings.Count(original, kept) {
					t.Errorf("%q is lost in %q, from %q", kept, text, original)
				}
			}
			if strings.Contains(text, "/old") || !w.loose && !json.Valid([]byte(strings.TrimPrefix(text, bom))) {
				t.Errorf("%q became %q", original, text)
			}
		}
		if left := h.Binary(); left != "" {
			t.Errorf("a hook still calls %s", left)
		}
	})
}
