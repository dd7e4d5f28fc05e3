package gemini

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
)

// digester makes the keyed digests that stand for texts in the memo. Without the key, nobody can test a guess.
type digester struct{ fingerprint func(string) string }

// of fingerprints the text's checksum, and not the text itself, since the first release's memos hold only that.
func (d digester) of(text string) string {
	sum := sha256.Sum256([]byte(text))
	return d.fingerprint(hex.EncodeToString(sum[:8]))
}

func (d digester) call(tool string, input []byte) *call {
	return &call{Tool: d.of(tool), Input: d.of(string(input))}
}

// excerpt stands for a text that must later be found inside another: an agent's template may wrap its prompt.
type excerpt struct {
	Length int
	// Sum adds up a secret weight for each of its bytes. It can be slid along a text, and spares nearly every place
	// there a digest. If it is 0, every place gets one.
	Sum    uint16
	Digest string
}

// weights returns a number for each byte, which depends on the key.
func (d digester) weights() (weights [256]uint16) {
	random := rand.NewChaCha8(sha256.Sum256([]byte(d.fingerprint("weights"))))
	for i := range weights {
		weights[i] = uint16(random.Uint64())
	}
	return weights
}

func (d digester) excerpt(text string) *excerpt {
	weights := d.weights()
	e := &excerpt{Length: len(text), Digest: d.of(text)}
	for i := range len(text) {
		e.Sum += weights[text[i]]
	}
	return e
}

// contains reports whether a text holds the one that an excerpt stands for.
func (d digester) contains(text string, e *excerpt) bool {
	weights := d.weights()
	var sum uint16
	for end := 1; end <= len(text); end++ {
		start := end - e.Length
		sum += weights[text[end-1]]
		if start > 0 {
			sum -= weights[text[start-1]]
		}
		mayMatch := start >= 0 && e.Length > 0 && (sum == e.Sum || e.Sum == 0)
		if mayMatch && d.of(text[start:end]) == e.Digest {
			return true
		}
	}
	return false
}
