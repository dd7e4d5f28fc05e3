package tree

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	// smallSize bounds the files that are held in memory.
	smallSize = 4 << 20
	// hugeSize bounds the files that are read at all. A larger one is known by its stamp.
	hugeSize = 256 << 20
)

// hashFiles reads the given paths and fills in their ids. One that cannot be read keeps only its stamp.
func (s *state) hashFiles(paths []string, useSHA1 bool) {
	files := make([]file, len(paths))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)) {
		workers.Go(func() {
			h := hasher{hash: sha256.New()}
			if useSHA1 {
				h.hash = sha1.New()
			}
			// Each worker takes the next path until none is left.
			for {
				i := int(next.Add(1) - 1)
				if i >= len(paths) {
					return
				}
				files[i] = s.Files[paths[i]]
				files[i].ID, files[i].UnixID = h.ids(s.Place.locate(paths[i]), files[i])
			}
		})
	}
	workers.Wait()
	for i, path := range paths {
		s.Files[path] = files[i]
	}
}

// hasher computes git's object ids, so that a file can be compared with the index and with commits.
type hasher struct {
	hash   hash.Hash
	buffer []byte
}

// ids returns a file's ID and UnixID. Both are empty if it cannot be read, or is too large to.
func (h *hasher) ids(path string, f file) (id, unixID string) {
	if f.Kind == link {
		target, err := os.Readlink(path)
		if err != nil {
			return "", ""
		}
		return h.ofBytes([]byte(filepath.ToSlash(target))), ""
	}
	size := f.Stamp.Size
	if f.Kind != regular || size > hugeSize {
		return "", ""
	}
	content, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return "", ""
	}
	defer func() { _ = content.Close() }()
	if size > smallSize {
		return h.ofStream(content, size), ""
	}
	if int64(cap(h.buffer)) < size {
		h.buffer = make([]byte, 2*size)
	}
	data := h.buffer[:size]
	if _, err := content.ReadAt(data, 0); err != nil {
		return "", ""
	}
	if bytes.Contains(data, []byte("\r\n")) {
		unixID = h.ofBytes(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	}
	return h.ofBytes(data), unixID
}

func (h *hasher) ofBytes(data []byte) string {
	h.begin(int64(len(data)))
	h.hash.Write(data)
	return hex.EncodeToString(h.hash.Sum(nil))
}

func (h *hasher) ofStream(content io.ReaderAt, size int64) string {
	h.begin(size)
	if n, _ := io.Copy(h.hash, io.NewSectionReader(content, 0, size)); n != size {
		return ""
	}
	return hex.EncodeToString(h.hash.Sum(nil))
}

func (h *hasher) begin(size int64) {
	h.hash.Reset()
	h.hash.Write([]byte("blob " + strconv.FormatInt(size, 10) + "\x00"))
}

// readSmall returns the beginning of a regular file, and nil for anything else.
func readSmall(path string) []byte {
	f, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(f, smallSize))
	return data
}
