package words

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These read figures as people write them, and all that this package writes. Letter case and spaces around a unit do
// not matter. None reads a negative figure.

// ParseCount reads 12, 10,000, 500k or "1.5M tokens".
func ParseCount(text string) (float64, bool) { return parseAmount(text, "tokens", "token") }

// ParseDollars reads 5, $5, $1.5k or "5 USD".
func ParseDollars(text string) (float64, bool) {
	return parseAmount(strings.TrimPrefix(strings.TrimSpace(text), "$"), "$", "usd", "dollars", "dollar")
}

// ParsePercent reads 80, 80% or "15 points".
func ParsePercent(text string) (float64, bool) {
	number, rest, ok := cutNumber(text)
	return number, ok && slices.Contains([]string{"", "%", "percent", "points", "point"}, rest)
}

// parseAmount reads a number, a multiplier and one of the units. The last two may be left out.
func parseAmount(text string, units ...string) (float64, bool) {
	number, rest, ok := cutNumber(text)
	for _, unit := range units {
		if before, found := strings.CutSuffix(rest, unit); found {
			rest = strings.TrimSpace(before)
			break
		}
	}
	var factor float64
	switch rest {
	case "":
		return number, ok
	case "k", "thousand":
		factor = 1e3
	case "m", "million":
		factor = 1e6
	case "b", "billion":
		factor = 1e9
	default:
		return 0, false
	}
	// Without rounding, 4.1M would fall just short of a whole number.
	return math.Round(number*factor*100) / 100, ok
}

// longestSpan is well within what a Duration holds.
const longestSpan = 200 * 365 * 24 * time.Hour

// ParseSpan reads 90s, 2h30m, "10 min" or "1.5 days". A number alone counts in the unit bare, unless that is 0.
func ParseSpan(text string, bare time.Duration) (time.Duration, bool) {
	var total float64
	for first := true; first || text != ""; first = false {
		number, rest, ok := cutNumber(text)
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return 'a' <= r && r <= 'z' })
		unit := spanUnit(strings.TrimSuffix(rest, text))
		if first && rest == "" {
			unit = bare
		}
		if !ok || unit == 0 {
			return 0, false
		}
		total += number * float64(unit)
	}
	return time.Duration(math.Round(total)), total <= float64(longestSpan)
}

func spanUnit(word string) time.Duration {
	switch word {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}

// cutNumber reads the number with which a text begins, and returns the rest in lower case.
func cutNumber(text string) (number float64, rest string, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	// No unit begins with an e, so that is an exponent's.
	rest = strings.TrimLeft(text, "0123456789.,_e+-")
	digits, ok := withoutCommas(strings.TrimSuffix(text, rest))
	number, err := strconv.ParseFloat(strings.ReplaceAll(digits, "_", ""), 64)
	return number, strings.TrimSpace(rest), ok && err == nil && !math.Signbit(number)
}

// withoutCommas takes out commas that set off thousands. It rejects any other, which may be a decimal comma.
func withoutCommas(digits string) (string, bool) {
	whole, fraction, _ := strings.Cut(digits, ".")
	groups := strings.Split(whole, ",")
	for _, group := range groups[1:] {
		if len(group) != 3 || len(groups[0]) > 3 || groups[0] == "" || groups[0][0] == '0' {
			return "", false
		}
	}
	return strings.ReplaceAll(digits, ",", ""), !strings.Contains(fraction, ",")
}
