package tree

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2/maybe"

	"agent-guard/internal/sys/home"
)

// format begins a saved snapshot. Its number rises with any change to the types that state holds.
const format = "agent-guard snapshot 1\n"

type saved struct {
	Head         string
	OutwardLinks []string
	Start        *state
}

// Save writes the snapshot to a file that only its owner can read.
func (s *Snapshot) Save(path string) error {
	// Paths are bytes, and CBOR's text must be UTF-8.
	encoder, err := cbor.EncOptions{String: cbor.StringToByteString}.UserBufferEncMode()
	if err != nil {
		return err
	}
	data := bytes.NewBufferString(format)
	content := saved{Head: s.Head, OutwardLinks: s.OutwardLinks, Start: s.start}
	if err := encoder.MarshalToBuffer(content, data); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), home.DirMode); err != nil {
		return err
	}
	// A file that is replaced would pass on its permissions.
	if err := os.Chmod(path, home.FileMode); err != nil && !os.IsNotExist(err) {
		return err
	}
	return maybe.WriteFile(path, data.Bytes(), home.FileMode)
}

// Load reads what Save wrote.
func Load(path string) (*Snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, ok := bytes.CutPrefix(data, []byte(format))
	if !ok {
		return nil, fmt.Errorf("%s is not a snapshot in this version's format; "+
			"was agent-guard upgraded during the run?", path)
	}
	decoder, err := cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed, FieldNameByteString: cbor.FieldNameByteStringAllowed,
		MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
	if err != nil {
		return nil, err
	}
	var s saved
	if err := decoder.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("the snapshot %s is damaged: %w", path, err)
	}
	if s.Start == nil {
		return nil, fmt.Errorf("the snapshot %s is empty", path)
	}
	return &Snapshot{Head: s.Head, OutwardLinks: s.OutwardLinks, start: s.Start}, nil
}
