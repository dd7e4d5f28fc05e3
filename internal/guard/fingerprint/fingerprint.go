// Package fingerprint reduces calls, outputs and names to short hashes. The guard compares and stores those, and
// never the text.
package fingerprint

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"time"

	"agent-guard/internal/sys/jsonscan"
)

// Hasher makes fingerprints. It is not for concurrent use.
type Hasher struct {
	hash   hash.Hash
	buffer []byte
}

// New returns the hasher for fingerprints that are stored. Without the key, nobody can test a guess against one.
func New(key []byte) *Hasher { return From(hmac.New(sha256.New, key)) }

// From returns a hasher that uses any hash. Name needs one of at least 48 bits.
func From(h hash.Hash) *Hasher { return &Hasher{hash: h} }

// Name returns the stand-in for an id or a text that must not be stored. That of "" is "".
func (h *Hasher) Name(name string) string {
	if name == "" {
		return ""
	}
	h.hash.Reset()
	h.hash.Write([]byte(name))
	return hex.EncodeToString(h.hash.Sum(nil)[:6])
}

// Text fingerprints a prompt or an output, without what is cosmetic in it.
func (h *Hasher) Text(text string, now time.Time) uint32 {
	h.hash.Reset()
	h.buffer = append(h.buffer[:0], text...)
	writeEssence(h.hash, h.buffer, now)
	return h.sum()
}

// Call fingerprints a tool call. With exact set, even what is cosmetic in its input counts.
func (h *Hasher) Call(tool string, input []byte, exact bool, now time.Time) uint32 {
	h.hash.Reset()
	h.hash.Write([]byte(tool + "\x00"))
	if exact {
		h.hash.Write(input)
	} else {
		writeEssence(h.hash, input, now)
	}
	return h.sum()
}

func (h *Hasher) sum() uint32 { return binary.BigEndian.Uint32(h.hash.Sum(nil)) }

// Canonical puts a call's JSON arguments in one order, and leaves out the one that label names.
func Canonical(input []byte, label string) []byte {
	type field struct{ name, value []byte }
	var fields []field
	s := jsonscan.New(input)
	for name := range s.Fields() {
		if string(name) != label {
			fields = append(fields, field{name, s.Raw()})
		}
	}
	if len(fields) == 0 && label == "" {
		return input
	}
	slices.SortStableFunc(fields, func(a, b field) int { return bytes.Compare(a.name, b.name) })
	sorted := make([]byte, 0, len(input))
	for _, f := range fields {
		sorted = append(sorted, f.name...)
		sorted = append(sorted, ':')
		sorted = append(sorted, f.value...)
		sorted = append(sorted, ',')
	}
	return sorted
}
