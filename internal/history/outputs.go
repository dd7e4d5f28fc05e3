package history

import (
	"hash/crc32"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

// Fingerprinting outputs is most of the work of reading steps. The core compares an output only with those of like
// calls in the same loop, and most calls have no like. So a long output is set aside, under a plain checksum, until a
// second such call comes. Where a loop goes on in another file, it matches there only if it is the same to the byte.

const (
	// shortOutput is the size up to which setting aside saves nothing.
	shortOutput = 256
	// asideLimit bounds the bytes that one loop sets aside. Further outputs are fingerprinted at once.
	asideLimit = 4 << 20
)

// outputs is those that a loop has set aside.
type outputs struct {
	texts []byte
	// byCall has an entry for the outline of each call so far.
	byCall map[uint32]aside
}

type aside struct {
	// isRepeated means that the call has had its like.
	isRepeated bool
	// from and to bound the text, if there is one.
	from, to int
	// The result's step has this key, and lies at this place or, after an insertion, behind it.
	key   uint64
	place int
}

// noteCall fingerprints the output that was set aside for a call with this outline.
func (o *outputs) noteCall(outline uint32, steps []step, hasher *fingerprint.Hasher) {
	a, seen := o.byCall[outline]
	o.byCall[outline] = aside{isRepeated: seen}
	if a.to == 0 {
		return
	}
	for steps[a.place].kind != resultStep || steps[a.place].of != a.key {
		a.place++
	}
	s := &steps[a.place]
	pair := hasher.Text(string(o.texts[a.from:a.to]), time.UnixMilli(s.at))
	s.fingerprint = pair.Exact
	s.outline = pair.Outline
}

// setAside reports whether it has taken the output of a call, whose step is to be added at that place.
func (o *outputs) setAside(outline uint32, result *guard.Event, s *step, place int) bool {
	from := len(o.texts)
	to := from + len(result.Text)
	if o.byCall[outline].isRepeated || result.Failed || len(result.Text) <= shortOutput || to > asideLimit {
		return false
	}
	o.texts = append(o.texts, result.Text...)
	o.byCall[outline] = aside{from: from, to: to, key: s.of, place: place}
	s.fingerprint = crc32.ChecksumIEEE(o.texts[from:])
	s.outline = s.fingerprint
	return true
}

func (o *outputs) reset() {
	o.texts = o.texts[:0]
	clear(o.byCall)
}
