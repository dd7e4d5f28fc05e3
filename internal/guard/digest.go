package guard

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"time"

	"agent-guard/internal/jsonscan"
)

// Hasher makes fingerprints, one at a time.
type Hasher struct {
	hash.Hash
	buffer []byte
}

// Keyed returns the hasher for fingerprints that are stored.
func Keyed(key []byte) *Hasher { return &Hasher{Hash: hmac.New(sha256.New, key)} }

// bytes returns a copy of the text that holds until the next call.
func (h *Hasher) bytes(text string) []byte {
	h.buffer = append(h.buffer[:0], text...)
	return h.buffer
}

// Digest replaces the ids that a harness chose, which can hold an agent's name, with fingerprints, and
// fingerprints what the event carries. It is the costly part of a decision, and needs no state.
func (e *Event) Digest(mac *Hasher, now time.Time) {
	for _, id := range []*string{&e.Loop, &e.Ticket, &e.Agent, &e.Call} {
		*id = Fingerprint(mac, *id)
	}
	for i, id := range e.Open {
		e.Open[i] = Fingerprint(mac, id)
	}
	mac.Reset()
	switch e.Kind {
	case ToolGate:
		mac.Write([]byte(e.Tool + "\x00"))
		input := []byte(e.Shell)
		if e.Shell == "" {
			input = canonical(e.Input, e.Label)
		}
		// In a call that writes a file, a changed time or duration is the point.
		if e.Changes {
			mac.Write(input)
		} else {
			writeEssence(mac, input, now)
		}
	case ToolResult, PromptGate:
		writeEssence(mac, mac.bytes(e.Text), now)
	default:
		return
	}
	e.Print = binary.BigEndian.Uint32(mac.Sum(nil))
}

// Fingerprint is the stand-in for a name that must not be stored.
func Fingerprint(mac *Hasher, id string) string {
	if id == "" {
		return ""
	}
	mac.Reset()
	mac.Write([]byte(id))
	return hex.EncodeToString(mac.Sum(nil)[:6])
}

// canonical puts a call's arguments in one order, and leaves out its label.
func canonical(input []byte, label string) []byte {
	var fields [][2][]byte
	s := jsonscan.New(input)
	for key := range s.Fields() {
		if string(key) != label {
			fields = append(fields, [2][]byte{key, s.Raw()})
		}
	}
	if len(fields) == 0 && label == "" {
		return input
	}
	slices.SortStableFunc(fields, func(a, b [2][]byte) int { return bytes.Compare(a[0], b[0]) })
	sorted := make([]byte, 0, len(input))
	for _, field := range fields {
		sorted = append(append(append(append(sorted, field[0]...), ':'), field[1]...), ',')
	}
	return sorted
}
