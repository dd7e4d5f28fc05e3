package fingerprint

import "bytes"

// withoutRepeats takes out of an outline, in place, what only makes it longer: a line that is like the one before it,
// as in a log of retries, and in a short text a sign that is, as in a progress bar.
func withoutRepeats(outline []byte) []byte {
	kept := outline[:0]
	var last []byte
	for line := range bytes.Lines(outline) {
		text := bytes.TrimSuffix(line, []byte("\n"))
		if last != nil && bytes.Equal(text, last) {
			continue
		}
		kept = append(kept, line...)
		last = kept[len(kept)-len(line):][:len(text)]
	}
	kept = bytes.TrimSuffix(kept, []byte("\n"))
	if len(kept) > shortText {
		return kept
	}
	squeezed := kept[:0]
	for _, c := range kept {
		if n := len(squeezed); n == 0 || squeezed[n-1] != c || isLetter(c) {
			squeezed = append(squeezed, c)
		}
	}
	return squeezed
}
