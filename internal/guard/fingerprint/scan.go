package fingerprint

import (
	"encoding/binary"
	"math/bits"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// nextDigit returns the place of the first digit from i on, or the text's length.
func nextDigit(text []byte, i int) int {
	for ; len(text)-i >= 8; i += 8 {
		if found := digitBits(binary.LittleEndian.Uint64(text[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && !isDigit(text[i]) {
		i++
	}
	return i
}

// digitBits tests eight bytes at once: flipping the bits of '0' leaves a digit, and nothing else, below 10. The lowest
// bit of the result lies in the first digit.
func digitBits(eight uint64) uint64 {
	const ones = 0x0101010101010101
	flipped := eight ^ '0'*ones
	return (flipped - 10*ones) &^ flipped & (0x80 * ones)
}

func digits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func fraction(text []byte) int {
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') && isDigit(text[1]) {
		return 1 + digits(text[1:])
	}
	return 0
}

// shaped reports whether text begins like the shape, in which 9 stands for any digit and ? for any byte.
func shaped(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && shape[i] != '?' && (shape[i] != '9' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// value reads a few digits.
func value(number []byte) (n int) {
	for _, digit := range number {
		n = 10*n + int(digit-'0')
	}
	return n
}
