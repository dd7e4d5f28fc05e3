package install

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
)

// Listing is an item in a list of a harness's JSON settings, which names a part of a Plugin that the harness does not
// find by itself. The zero value is none.
type Listing struct {
	// File is relative to the plugin's Dir.
	File string
	// Key names the list, and Item is the guard's string in it.
	Key, Item string
	// Without says what is lost if the item is missing.
	Without string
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
		return []Finding{{fmt.Sprintf("%s, as %s does not list %s", l.Without, settings.path, l.Item), fix}}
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
