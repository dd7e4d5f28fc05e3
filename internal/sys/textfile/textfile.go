// Package textfile reads the small files that people edit, and makes their text safe to show.
package textfile

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sizeLimit is far above any settings file.
const sizeLimit = 4 << 20

// Read returns a file's text as UTF-8, honouring a byte order mark.
func Read(path string) ([]byte, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	return data, err
}

// ReadJSON returns a file of settings, which may have comments, as plain JSON. It returns nothing if that fails.
func ReadJSON(path string) []byte {
	text, _ := Read(path)
	plain, err := hujson.Standardize(text)
	if err != nil {
		return nil
	}
	return plain
}

func readBytes(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > sizeLimit:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, sizeLimit>>20)
	}
	return os.ReadFile(path)
}

// Plain escapes whatever in a line of text a terminal would act on.
func Plain(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if unicode.IsGraphic(r) && !invalid {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}
