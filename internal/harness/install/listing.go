package install

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
)

// Listing is an item in a list of a harness's JSON settings. It names the part of a Plugin that asks the person and
// takes their commands, where the harness does not find that by itself. The zero value is none.
type Listing struct {
	// File is relative to the plugin's Dir.
	File string
	// Key names the list, and Item is the guard's string in it.
	Key, Item string
}

func (l Listing) settings(dir string) settingsFile {
	return settingsFile{path: filepath.Join(dir, l.File), key: l.Key, blank: emptyObject}
}

func (l Listing) install(dir string) (changed bool, err error) {
	if l.File == "" {
		return false, nil
	}
	return l.settings(dir).add(l.addItem)
}

func (l Listing) uninstall(dir string) (changed bool, err error) {
	if l.File == "" {
		return false, nil
	}
	return l.settings(dir).takeOut(l.Item, l.removeItem)
}

// LacksListing reports whether the plugin has a Listing that is not in the settings, as after an upgrade.
func (p *Plugin) LacksListing() bool { return len(p.Listing.check(p.Dir(), "")) > 0 }

func (l Listing) check(dir, fix string) []Finding {
	if l.File == "" {
		return nil
	}
	settings := l.settings(dir)
	before, after, err := settings.plan(l.addItem)
	if err != nil {
		return []Finding{{err.Error(), "mend that file, and " + fix}}
	}
	if after != before {
		return []Finding{{fmt.Sprintf("no question can be asked, as %s does not list %s", settings.path, l.Item), fix}}
	}
	return nil
}

func (l Listing) addItem(file *hookFile, origin string) error {
	value, err := file.ensure(l.Key, &hujson.Array{AfterExtra: file.madeEnd(hooksDepth)}, origin)
	if err != nil {
		return err
	}
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("its %q is not a list", l.Key)
	}
	if !slices.ContainsFunc(list.Elements, l.isItem) {
		addItem(list, file.indent(hooksDepth+1), l.Item)
	}
	return nil
}

func (l Listing) removeItem(file *hookFile) {
	if list := listMember(&file.root, l.Key); list != nil {
		removeItems(list, func(item *hujson.Value) bool { return l.isItem(*item) })
		file.removeIfSpare(l.Key)
	}
}

func (l Listing) isItem(value hujson.Value) bool { return stringOf(value) == l.Item }
