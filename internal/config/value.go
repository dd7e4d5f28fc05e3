package config

import (
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"agent-guard/internal/guard"
	"agent-guard/internal/words"
)

var (
	onWords  = []string{"1", "true", "on", "yes"}
	offWords = []string{"0", "false", "off", "no"}
)

const nameLimit = 100

// Address is that of the shared store, and may hold a password. One that is not valid is kept, so that using it
// fails loudly instead of leaving a cap unshared.
type Address string

// redacted is the address without anything that might be secret.
func (a Address) redacted() string {
	u, err := url.Parse(string(a))
	// An @ after the host suggests a password with a slash in it, which was not parsed as one.
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return "(not an address)"
	}
	if u.User != nil {
		return u.Scheme + "://***@" + u.Host + u.Path
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// valid reports whether the setting takes a value.
func (s *Setting) valid(text string) bool { return s.store(&Config{}, text) }

// store reads a value into the configuration, and reports whether it was valid.
func (s *Setting) store(c *Config, text string) bool {
	switch field := s.field(c).(type) {
	case *Address:
		*field = Address(text)
		return true
	case *Command:
		*field = Command(text)
		return true
	case *string:
		*field = text
		return len(text) <= nameLimit
	}
	text = strings.ToLower(text)
	on := slices.Contains(onWords, text)
	off := slices.Contains(offWords, text)
	switch field := s.field(c).(type) {
	case *guard.Mode:
		switch {
		case on:
			*field = guard.On
		case off:
			*field = guard.Off
		case text == string(guard.Observe):
			*field = guard.Observe
		default:
			return false
		}
	case *guard.Priority:
		priority, ok := guard.ParsePriority(text)
		*field = priority
		return ok
	case *bool:
		if !on && !off {
			return false
		}
		*field = on
	case *[]string:
		*field = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	default:
		return s.storeNumber(field, text)
	}
	return true
}

// isNumber reports whether the setting takes a figure.
func (s *Setting) isNumber() bool { return s.most > 0 }

// number reads a figure in the unit with which the setting's name ends.
func (s *Setting) number(text string) (float64, bool) {
	if s.ZeroIsOff() && strings.EqualFold(text, "off") {
		return 0, true
	}
	const day = 24 * time.Hour
	switch s.Name[strings.LastIndexByte(s.Name, '_')+1:] {
	case "USD":
		return words.ParseDollars(text)
	case "PERCENT":
		return words.ParsePercent(text)
	case "SECONDS":
		span, ok := words.ParseSpan(text, time.Second)
		return span.Seconds(), ok
	case "DAYS":
		span, ok := words.ParseSpan(text, day)
		return float64(span) / float64(day), ok
	}
	return words.ParseCount(text)
}

// plain writes a valid value as it is shown and exported: a figure as a bare number, and no secret.
func (s *Setting) plain(text string) string {
	if n, ok := s.number(text); ok && s.isNumber() {
		return AsText(n)
	}
	if s.isCommand() {
		return "(a command)"
	}
	if s.Name == "STORE" {
		return Address(text).redacted()
	}
	return text
}

func (s *Setting) storeNumber(field any, text string) bool {
	n, ok := s.number(text)
	if !ok || n < s.least || n > s.most {
		return false
	}
	switch field := field.(type) {
	case *int64:
		if n != math.Trunc(n) {
			return false
		}
		*field = int64(n)
	case *time.Duration:
		*field = time.Duration(n * float64(time.Second))
	case *float64:
		*field = n
	}
	return true
}

// loosens reports whether a valid value would make the setting less strict.
func (s *Setting) loosens(from, to string) bool {
	if raised, isPriority := guard.ParsePriority(to); isPriority {
		was, _ := guard.ParsePriority(from)
		return raised.Above(was)
	}
	before, _ := s.number(from)
	after, _ := s.number(to)
	switch s.repository {
	case lowerOrOn:
		return before != 0 && (after == 0 || after > before)
	case higher:
		return after < before
	}
	return after > before
}
