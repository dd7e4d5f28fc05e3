package tree

import (
	"io/fs"
	"os"
	"path/filepath"
)

const openFlags = os.O_RDONLY

// statIn describes an entry of an open folder without following a link. Its stamp has no ctime, so it is never
// reliable.
func statIn(dir *os.File, name string) (file, error) {
	info, err := os.Lstat(filepath.Join(dir.Name(), name))
	if err != nil {
		return file{}, err
	}
	f := file{Kind: special, Perm: info.Mode().Perm()}
	f.Stamp = stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	switch info.Mode().Type() {
	case 0:
		f.Kind = regular
	case fs.ModeSymlink:
		f.Kind = link
	case fs.ModeDir:
		f.Kind = folder
	}
	return f, nil
}
