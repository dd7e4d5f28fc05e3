package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// Edit replaces a file, in one step, with what change makes of its text. The file keeps its encoding, its byte order
// mark and its mode. One that is absent has no text, and gets newMode. The path must be no symbolic link.
func Edit(path string, newMode fs.FileMode, change func(text string) (string, error)) error {
	data, err := readBytes(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	code := encodingOf(data)
	whole, _ := code.NewDecoder().String(string(data))
	if again, _ := code.NewEncoder().String(whole); again != string(data) {
		return fmt.Errorf("%s is not valid UTF-16; save it as UTF-8", path)
	}
	text := strings.TrimPrefix(whole, byteOrderMark)
	changed, err := change(text)
	if err != nil || changed == text {
		return err
	}
	if err := checkWritable(path); err != nil {
		return err
	}
	encoded, err := code.NewEncoder().String(strings.TrimSuffix(whole, text) + changed)
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, []byte(encoded), newMode)
}

// encodingOf leaves all but UTF-16 as it is, so that bytes which are not UTF-8 survive.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	}
	return encoding.Nop
}

// checkWritable refuses a read-only file, which a rename would replace all the same.
func checkWritable(path string) error {
	const ownerWrites = 0o200
	if info, err := os.Stat(path); err == nil && info.Mode()&ownerWrites == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	return nil
}
