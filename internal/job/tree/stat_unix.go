//go:build unix

package tree

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openFlags keep an open from waiting on a FIFO that has taken a file's place.
const openFlags = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY

// statIn describes an entry of an open folder without following a link. It saves resolving the whole path for
// each file.
func statIn(dir *os.File, name string) (file, error) {
	var status unix.Stat_t
	var err error
	for range 10 {
		err = unix.Fstatat(int(dir.Fd()), name, &status, unix.AT_SYMLINK_NOFOLLOW)
		if err != unix.EINTR { //nolint:errorlint // A bare errno.
			break
		}
	}
	f := file{Kind: special, Perm: fs.FileMode(status.Mode & 0o7777)}
	f.Stamp = stamp{
		Size: status.Size, Changed: status.Ctim.Nano(), Modified: status.Mtim.Nano(), Inode: uint32(status.Ino),
	}
	switch status.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		f.Kind = regular
	case unix.S_IFLNK:
		f.Kind = link
	case unix.S_IFDIR:
		f.Kind = folder
	}
	return f, err
}
