package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"agent-guard/internal/words"
)

// Key is the setting's name in a file.
func (s *Setting) Key() string { return strings.ToLower(s.Name) }

// InDollars reports whether the setting takes an amount of money.
func (s *Setting) InDollars() bool { return strings.HasSuffix(s.Name, "_USD") }

// WithoutMarkdown is a line of the reference, for a terminal.
func WithoutMarkdown(text string) string {
	text = regexp.MustCompile(`\[([^]]*)\]\(.*?\)`).ReplaceAllString(text, "$1")
	return strings.ReplaceAll(text, "`", "")
}

// DefaultValue is the value that holds where nobody sets one.
func (s *Setting) DefaultValue() Value {
	return Value{Name: s.Name, Value: s.Default, Source: FromDefault}
}

// Setting is the row of which this is the value.
func (v Value) Setting() *Setting { return &Settings[Index(v.Name)] }

// InFull is Spoken and, for a default that does not always hold, the other one.
func (v Value) InFull() string {
	if other := v.Setting().otherDefault; other != "" && v.Source == FromDefault {
		return v.Spoken() + ", or " + other
	}
	return v.Spoken()
}

// Spoken writes the value as a person would, such as 50M, 2 h or $7, wherever that is exact.
func (v Value) Spoken() string {
	s := v.Setting()
	n, ok := s.number(v.Value)
	if !ok || !s.isNumber() {
		return cmp.Or(v.Value, "(none)")
	}
	spoken := words.Tokens(int64(n))
	switch {
	case n == 0 && s.ZeroIsOff():
		spoken = "off"
	case s.InDollars():
		spoken = words.Dollars(n)
	case strings.HasSuffix(s.Name, "_PERCENT"):
		spoken = v.Value + "%"
	case strings.HasSuffix(s.Name, "_SECONDS"):
		spoken = exactSpan(time.Duration(n * float64(time.Second)))
	}
	if again, _ := s.number(spoken); again != n {
		return v.Value
	}
	return spoken
}

func exactSpan(span time.Duration) string {
	spoken := words.Duration(span)
	if again, _ := words.ParseSpan(spoken, 0); again != span {
		return span.String()
	}
	return spoken
}
