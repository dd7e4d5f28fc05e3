package fingerprint

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// writeEssence writes text without what is cosmetic in it: timestamps, durations and process ids. Every
// other digit stays. It is written by hand because it reads every tool output, for which a regexp is too slow.
func writeEssence(w io.Writer, text []byte, now time.Time) {
	kept := 0
	for i := 0; i < len(text); {
		if len(text)-i >= 8 && !anyDigit(binary.LittleEndian.Uint64(text[i:])) {
			i += 8
			continue
		} else if !isDigit(text[i]) {
			i++
			continue
		}
		length := 0
		if (i == 0 || !isLetter(text[i-1]) || i > 1 && text[i-2] == '\\') && !afterOption(text[:i]) {
			length = cosmeticAt(text, i, now)
		}
		if length == 0 {
			for i < len(text) && (isDigit(text[i]) || isLetter(text[i])) {
				i++
			}
			continue
		}
		// Padding changes with the width of what it pads.
		_, _ = w.Write(bytes.TrimRight(text[kept:i], " "))
		i += length
		kept = i
	}
	_, _ = w.Write(text[kept:])
}

// cosmeticAt returns the length of the cosmetic text that begins with the digit at i, or 0.
func cosmeticAt(text []byte, i int, now time.Time) int {
	rest := text[i:]
	if n := timestamp(rest); n > 0 {
		return n
	}
	if n := timeOfDay(rest); n > 0 {
		return n
	}
	if n := duration(rest); n > 0 {
		return n
	}
	n := digits(rest)
	// A system log names a process as name[123]: and a progress bar its time as [00:40<.
	afterName := i > 1 && isLetter(text[i-2])
	bracketed := i > 0 && text[i-1] == '[' && (afterName && shaped(rest[n:], "]: ") || shaped(rest, "99:99<"))
	if !bracketed && !isUnixTime(rest[:n], now) && !labelled(text[:i]) {
		return 0
	}
	if shaped(rest[n:], ":99") {
		n += len(":99")
	}
	return n + fraction(rest[n:])
}

// afterOption reports whether text ends in a command's option, whose value is chosen and not incidental: -ss 00:01:30.
func afterOption(text []byte) bool {
	end := len(text) - 1
	if end < 2 || text[end] != ' ' && text[end] != '=' {
		return false
	}
	start := end
	for start > 0 && end-start < 24 && isLetter(text[start-1]) {
		start--
	}
	return 1 < start && start < end && text[start-1] == '-' && (text[start-2] == ' ' || text[start-2] == '-')
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// anyDigit tests eight bytes at once: flipping the bits of '0' leaves a digit, and nothing else, below 10.
func anyDigit(eight uint64) bool {
	const ones = 0x0101010101010101
	flipped := eight ^ '0'*ones
	return (flipped-10*ones)&^flipped&(0x80*ones) != 0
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

// shaped reports whether text begins like the shape, in which 9 stands for any digit.
func shaped(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '9' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// timestamp matches a date with a time. A date alone is data.
func timestamp(text []byte) int {
	const date = len("2027-01-02T")
	if shaped(text, "9999-99-99T") || shaped(text, "9999-99-99 ") || shaped(text, "9999/99/99 ") {
		if n := timeOfDay(text[date:]); n > 0 {
			return date + n
		}
	}
	return 0
}

func timeOfDay(text []byte) int {
	for _, shape := range []string{"99:99:99", "9:99:99"} {
		if shaped(text, shape) && digits(text[len(shape):]) == 0 {
			return len(shape) + fraction(text[len(shape):])
		}
	}
	return 0
}

var timeUnits = []string{
	"ns", "us", "µs", "ms", "s", "m", "h", "sec", "secs", "second", "seconds", "millisecond", "milliseconds",
	"min", "mins", "minute", "minutes", "hr", "hrs", "hour", "hours",
}

// duration matches 45ms, 1.5 s, 1m2.5s and 3 minutes.
func duration(text []byte) int {
	length := 0
	for length < len(text) && isDigit(text[length]) {
		at := length + digits(text[length:])
		at += fraction(text[at:])
		if at < len(text) && text[at] == ' ' {
			at++
		}
		end := at
		for end < len(text) && end-at <= len("milliseconds") && (isLetter(text[end]) || text[end] >= 0x80) {
			end++
		}
		if end == at || !slices.Contains(timeUnits, string(text[at:end])) {
			// 3m7x is a name that only begins like a duration.
			return 0
		}
		length = end
	}
	return length
}

// isUnixTime matches the present, give or take a day, in seconds or a finer unit.
func isUnixTime(number []byte, now time.Time) bool {
	if n := len(number); n != 10 && n != 13 && n != 16 && n != 19 {
		return false
	}
	seconds, _ := strconv.ParseInt(string(number[:10]), 10, 64)
	return now.Sub(time.Unix(seconds, 0)).Abs() < 24*time.Hour
}

// labelled reports whether text ends in the name of a process id or a duration.
func labelled(text []byte) bool {
	end := len(text)
	for end > 0 && len(text)-end < 6 && strings.IndexByte(` :=#>"\(`, text[end-1]) >= 0 {
		end--
	}
	var lower [20]byte
	at := len(lower)
	for ; at > 0 && end > 0 && (isLetter(text[end-1]) || text[end-1] == '_'); end-- {
		at--
		lower[at] = text[end-1] | 0x20
	}
	switch word := string(lower[at:]); word {
	case "pid", "ppid", "pgid", "process", "sleep", "uptime":
		return true
	default:
		return strings.HasPrefix(word, "elapsed") || strings.HasPrefix(word, "duration")
	}
}
