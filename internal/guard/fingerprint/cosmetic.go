package fingerprint

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// essence is a text without what is cosmetic in it: timestamps near the present, durations and process ids. Every
// other digit stays. It is found by hand because it reads every tool output, for which a regexp is too slow.
type essence struct {
	// text is the original if nothing is left out, and otherwise lies in room.
	text, room []byte
	// farTimes is the text's dates and times that lie far from the present. They say how far some work has come.
	farTimes []byte
}

// read replaces the essence by that of a text. No step looks further than a number and a few bytes around it, so
// the time that it takes is linear.
func (e *essence) read(text []byte, now time.Time) {
	e.room = e.room[:0]
	e.farTimes = e.farTimes[:0]
	kept := 0
	for i := nextDigit(text, 0); i < len(text); i = nextDigit(text, i) {
		if from, to := farTimeAt(text, i, now); to > 0 {
			e.farTimes = append(e.farTimes, text[from:to]...)
			i = to
			continue
		}
		length := 0
		if i == 0 || !isLetter(text[i-1]) || i > 1 && text[i-2] == '\\' {
			length = cosmeticAt(text, i, now)
		}
		if length == 0 || afterOption(text[:i]) {
			for i < len(text) && (isDigit(text[i]) || isLetter(text[i])) {
				i++
			}
			continue
		}
		// Padding changes with the width of what it pads.
		e.room = append(e.room, bytes.TrimRight(text[kept:i], " ")...)
		i += length
		kept = i
	}
	e.text = text
	if kept > 0 {
		e.room = append(e.room, text[kept:]...)
		e.text = e.room
	}
}

// cosmeticAt returns the length of the cosmetic text that begins with the digit at i, or 0.
func cosmeticAt(text []byte, i int, now time.Time) int {
	rest := text[i:]
	if mayBeTime(rest) {
		if n := max(timestamp(rest), timeOfDay(rest)); n > 0 {
			return n
		}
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

func beginsTimeUnit(c byte) bool {
	return c == 'n' || c == 'u' || c == "µ"[0] || c == 'm' || c == 's' || c == 'h'
}

func isTimeUnit(word []byte) bool {
	switch string(word) {
	case "ns", "us", "µs", "ms", "s", "m", "h", "sec", "secs", "second", "seconds", "millisecond", "milliseconds",
		"min", "mins", "minute", "minutes", "hr", "hrs", "hour", "hours":
		return true
	}
	return false
}

// duration matches 45ms, 1.5 s, 1m2.5s and 3 minutes.
func duration(text []byte) int {
	const mostParts = 4
	length := 0
	for parts := 0; length < len(text) && isDigit(text[length]); parts++ {
		if parts == mostParts {
			return 0
		}
		at := length + digits(text[length:])
		at += fraction(text[at:])
		if at < len(text) && text[at] == ' ' {
			at++
		}
		if at == len(text) || !beginsTimeUnit(text[at]) {
			return 0
		}
		end := at
		for end < len(text) && end-at <= len("milliseconds") && (isLetter(text[end]) || text[end] >= 0x80) {
			end++
		}
		if !isTimeUnit(text[at:end]) {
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

func followsLabel(c byte) bool {
	switch c {
	case ' ', ':', '=', '#', '>', '"', '\\', '(':
		return true
	}
	return false
}

// labelled reports whether text ends in the name of a process id or a duration.
func labelled(text []byte) bool {
	end := len(text)
	for end > 0 && len(text)-end < 6 && followsLabel(text[end-1]) {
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
