// Package jsonscan walks JSON in one pass, without decoding or copying what its caller does not ask for.
// Transcripts are mostly long strings, which it skips at the speed of a byte search: general parsers look at
// each byte, and take several times as long as reading the file. It checks structure, not every token.
package jsonscan

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math/bits"
	"strconv"
)

// Scanner is a position in a JSON text. After a fault every method returns nothing.
type Scanner struct {
	data []byte
	at   int
	// Fault means that the text is not JSON, or not of the shape that was asked for.
	Fault bool
}

// New returns a scanner at the start of the text.
func New(data []byte) *Scanner { return &Scanner{data: data} }

// Peek returns the first byte of the next token, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' {
			return c
		}
	}
	return 0
}

// Ended reports whether the text has been read to its end. With a fault, that means that it was cut short.
func (s *Scanner) Ended() bool { return s.Peek() == 0 }

// take moves past the next token if it is c.
func (s *Scanner) take(c byte) bool {
	if s.Fault || s.Peek() != c {
		return false
	}
	s.at++
	return true
}

// Fields yields the keys of the object that comes next. A value that the loop's body does not read is
// skipped, and so is anything that is not an object.
func (s *Scanner) Fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		more := s.enter('{', '}')
		for more {
			key := s.key()
			start := s.at
			if s.Fault || !yield(key) {
				return
			}
			more = s.leave(start, '}')
		}
	}
}

// Items is Fields for an array.
func (s *Scanner) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		more := s.enter('[', ']')
		for i := 0; more; i++ {
			s.Peek() // Moves past white space.
			start := s.at
			if !yield(i) {
				return
			}
			more = s.leave(start, ']')
		}
	}
}

// enter moves into an object or an array, and reports whether it has a member. It skips any other value.
func (s *Scanner) enter(opening, closing byte) bool {
	if !s.take(opening) {
		s.Raw()
		return false
	}
	return !s.take(closing)
}

// key reads a key and its colon, and stops at the start of the value.
func (s *Scanner) key() []byte {
	if s.Peek() != '"' {
		s.Fault = true
		return nil
	}
	key := s.quoted()
	s.Fault = !s.take(':')
	s.Peek()
	return key
}

// leave moves past the value that began at start, and reports whether another follows.
func (s *Scanner) leave(start int, closing byte) bool {
	if s.at == start {
		s.Raw()
	}
	if s.take(',') {
		return true
	}
	s.Fault = !s.take(closing)
	return false
}

// quoted reads the string at whose opening quote the scanner stands.
func (s *Scanner) quoted() []byte {
	data := s.data
	start := s.at + 1
	for end := start; ; end++ {
		n := nextQuote(data[end:])
		if n < 0 {
			s.at = len(data)
			s.Fault = true
			return nil
		}
		end += n
		// The quote ends the string if an even number of backslashes comes before it.
		before := end - 1
		for data[before] == '\\' {
			before--
		}
		if (end-before)%2 == 1 {
			s.at = end + 1
			return data[start:end]
		}
	}
}

// nextQuote returns the index of the first quote, or -1. It tests the first 16 bytes itself, eight at a time, as most
// strings end there and bytes.IndexByte costs more to set up.
func nextQuote(data []byte) int {
	const ones = 0x0101010101010101
	for at := 0; at < 16 && at+8 <= len(data); at += 8 {
		// The XOR turns each quote into a zero byte, and the next line sets the top bit of the first zero byte.
		flipped := binary.LittleEndian.Uint64(data[at:]) ^ '"'*ones
		if zeros := (flipped - ones) &^ flipped & (0x80 * ones); zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	return bytes.IndexByte(data, '"')
}

// Raw reads any value, and returns its text.
func (s *Scanner) Raw() []byte {
	first := s.Peek()
	start := s.at
	switch {
	case s.Fault:
	case first == '"':
		s.quoted()
	case first == '{' || first == '[':
		s.nested()
	default:
		for s.at < len(s.data) && isScalar(s.data[s.at]) {
			s.at++
		}
		s.Fault = s.at == start
	}
	return s.data[start:s.at]
}

// RawWhile is Raw for a value that the function reads.
func (s *Scanner) RawWhile(read func()) []byte {
	s.Peek() // Moves past white space.
	start := s.at
	read()
	return s.data[start:s.at]
}

func isScalar(c byte) bool {
	return c > ' ' && c != ',' && c != '}' && c != ']' && c != '"' && c != '{'
}

// nested skips the object or array at whose opening the scanner stands.
func (s *Scanner) nested() {
	for depth := 0; s.at < len(s.data); {
		switch s.data[s.at] {
		case '"':
			s.quoted()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		s.at++
		if depth == 0 {
			return
		}
	}
	s.Fault = true
}

// Bytes reads a string, with its escapes as they are. Any other value gives nil.
func (s *Scanner) Bytes() []byte {
	if s.Peek() == '"' && !s.Fault {
		return s.quoted()
	}
	s.Raw()
	return nil
}

// Text reads a string, and undoes its escapes.
func (s *Scanner) Text() string { return Unescape(s.Bytes()) }

// Unescape undoes the escapes of what Bytes returned.
func Unescape(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw)
	}
	quoted := append(append([]byte{'"'}, raw...), '"')
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return string(raw)
	}
	return text
}

// Bool reads a value, and reports whether it is true.
func (s *Scanner) Bool() bool { return string(s.Raw()) == "true" }

// Count reads a number that is not negative. null is 0, and anything else a fault.
func (s *Scanner) Count() int64 {
	const largest = 1e15
	raw := s.Raw()
	var n int64
	for _, c := range raw {
		if c < '0' || c > '9' || n > largest {
			// It is no plain integer: null, a fraction, an exponent or a number in quotes.
			f, err := strconv.ParseFloat(string(bytes.Trim(raw, `"`)), 64)
			inRange := 0 <= f && f <= largest
			if string(raw) != "null" && (err != nil || !inRange) {
				s.Fault = true
				return 0
			}
			return int64(f)
		}
		n = 10*n + int64(c-'0')
	}
	return n
}

// Field returns a scanner at one field of an object. If there is no such field, it reads nothing.
func Field(object []byte, name string) *Scanner {
	s := New(object)
	for key := range s.Fields() {
		if string(key) == name {
			return s
		}
	}
	return New(nil)
}
