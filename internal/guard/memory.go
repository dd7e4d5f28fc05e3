package guard

import (
	"bytes"
	"encoding/binary"
)

// memory is the latest different pairs of fingerprints, such as a call's and its output's, entrySize bytes each.
type memory []byte

const (
	// memorySize is how many pairs a memory holds.
	memorySize = 400
	entrySize  = 8
)

// hasEntry reports whether an entry begins with these bytes.
func (m memory) hasEntry(start []byte) bool {
	for at := 0; ; at++ {
		found := bytes.Index(m[at:], start)
		if found < 0 {
			return false
		}
		at += found
		if at%entrySize == 0 {
			return true
		}
	}
}

// knows reports whether any pair begins with this fingerprint.
func (m memory) knows(first uint32) bool {
	return m.hasEntry(binary.BigEndian.AppendUint32(nil, first))
}

// learn remembers a pair, and reports whether it is new.
func (m *memory) learn(first, second uint32) bool {
	entry := binary.BigEndian.AppendUint32(nil, first)
	entry = binary.BigEndian.AppendUint32(entry, second)
	if m.hasEntry(entry) {
		return false
	}
	forgotten := max(0, len(*m)-entrySize*(memorySize-1))
	*m = append((*m)[forgotten:], entry...)
	return true
}
