package tree

import (
	"bytes"
	"maps"
	"slices"
)

// withholdCopies keeps a new file out of the commit if it has the very content of an ignored one, as after
// `cp .env .env.bak`.
func (c *comparison) withholdCopies(changes []Change) error {
	addedBySize := map[int64][]*Change{}
	for i, change := range changes {
		if size := c.end.Files[change.Path].Stamp.Size; change.Committable && change.How == "added" && size > 0 {
			addedBySize[size] = append(addedBySize[size], &changes[i])
		}
	}
	if len(addedBySize) == 0 {
		return nil
	}
	originals, err := c.looseIgnored(func(f file) bool { return addedBySize[f.Stamp.Size] != nil })
	for _, original := range originals {
		content := c.start.readCopy(original)
		if content == nil {
			content = readSmall(c.end.Place.locate(original))
		}
		for _, change := range addedBySize[int64(len(content))] {
			if bytes.Equal(content, readSmall(c.end.Place.locate(change.Path))) && !c.wasTrackedContent(change.Path) {
				change.Committable = false
				change.CopiesIgnored = true
			}
		}
	}
	return err
}

// looseIgnored returns the wanted files that git ignored at the start, except those in ignored folders, which hold
// builds and dependencies.
func (c *comparison) looseIgnored(isWanted func(file) bool) ([]string, error) {
	var untracked []string
	for path, f := range c.start.Files {
		if f.Kind != regular || !isWanted(f) || isControl(path) {
			continue
		}
		if _, tracked := c.start.Repo.Index[path]; !tracked {
			untracked = append(untracked, path)
		}
	}
	ignored, err := c.start.Repo.Ignore.match(untracked)
	if err != nil {
		return nil, err
	}
	paths := slices.Collect(maps.Keys(ignored))
	folders, err := c.start.Repo.Ignore.outermostFolders(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return folders[path] != "" }), err
}

// wasTrackedContent reports whether git had a file's content at the start, under any name.
func (c *comparison) wasTrackedContent(path string) bool {
	c.end.hashFiles([]string{path}, c.start.usesSHA1())
	for _, e := range c.start.Repo.Index {
		if c.end.Files[path].holds(e.Version) {
			return true
		}
	}
	return false
}
