package transcript

import (
	"bytes"
	"os"
)

// ReadDocument calls read with the whole of a file that is one record, and counts a fault as that of its first line.
func (f *Feed) ReadDocument(read func(document []byte) Fault) error {
	if info, err := os.Stat(f.Path); err == nil && info.Size() > LineLimit {
		f.skip(Huge, 1)
		return nil
	}
	document, err := os.ReadFile(f.Path)
	document = bytes.TrimSpace(withoutByteOrderMark(document))
	if err != nil || len(document) == 0 {
		return err
	}
	if fault := read(document); fault != 0 {
		f.skip(fault, 1)
	}
	return nil
}
