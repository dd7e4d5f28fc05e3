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
	hash hash.Hash
	// The rest is room that is used again for each text.
	buffer  []byte
	essence essence
	outline []byte
	scratch [64]byte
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

// Pair is the two fingerprints of one text.
type Pair struct {
	// Exact is blind only to what is cosmetic.
	Exact uint32
	// Outline is also blind to numbers, ids, hashes and temporary names.
	Outline uint32
}

// Text fingerprints a prompt or an output.
func (h *Hasher) Text(text string, now time.Time) Pair {
	h.buffer = append(h.buffer[:0], text...)
	return h.pair("", h.buffer, now)
}

// Call fingerprints a tool call. With verbatim set, all of its input counts, in both fingerprints.
func (h *Hasher) Call(tool string, input []byte, verbatim bool, now time.Time) Pair {
	if verbatim {
		sum := h.sum(tool+"\x00", input)
		return Pair{Exact: sum, Outline: sum}
	}
	return h.pair(tool+"\x00", input, now)
}

func (h *Hasher) pair(prefix string, text []byte, now time.Time) Pair {
	h.essence.read(text, now)
	h.outline = slices.Grow(h.outline[:0], len(text))
	h.outline = withoutRepeats(appendOutline(h.outline, h.essence.text))
	h.outline = append(h.outline, h.essence.farTimes...)
	return Pair{Exact: h.sum(prefix, h.essence.text), Outline: h.sum(prefix, h.outline)}
}

func (h *Hasher) sum(prefix string, text []byte) uint32 {
	h.hash.Reset()
	h.hash.Write(append(h.scratch[:0], prefix...))
	h.hash.Write(text)
	return binary.BigEndian.Uint32(h.hash.Sum(h.scratch[:0]))
}

// Canonical puts a call's JSON arguments in one order, and leaves out the one that label names. The result
// is valid until the hasher is next given a text or arguments.
func (h *Hasher) Canonical(input []byte, label string) []byte {
	type field struct{ name, value []byte }
	fields := make([]field, 0, 8)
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
	sorted := slices.Grow(h.buffer[:0], len(input))
	for _, f := range fields {
		sorted = append(sorted, f.name...)
		sorted = append(sorted, ':')
		sorted = append(sorted, f.value...)
		sorted = append(sorted, ',')
	}
	h.buffer = sorted
	return sorted
}
