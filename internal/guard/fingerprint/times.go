package fingerprint

import (
	"bytes"
	"strings"
	"time"
)

// nearness is how far from the present a date may lie and still be a clock's, in any time zone.
const nearness = 48 * time.Hour

const isoDateSize = len("2027-01-02")

// dateForms is the other ways in which a date is written before a time of day, each with the layouts that may read it.
var dateForms = []struct {
	shape   string
	layouts []string
}{
	{"99/???/9999:", []string{"02/Jan/2006:"}},
	{"?9 ??? 9999 ", []string{"_2 Jan 2006 "}},
	{"??? ?9, 9999 ", []string{"Jan _2, 2006 "}},
	{"??? 9, 9999 ", []string{"Jan 2, 2006 "}},
	{"99/99/9999 ", []string{"01/02/2006 ", "02/01/2006 "}},
	{"99/99/9999, ", []string{"01/02/2006, ", "02/01/2006, "}},
	{"99.99.9999 ", []string{"02.01.2006 "}},
	{"??? ?9 ", []string{"Jan _2 "}},
}

// farTimeAt returns the bounds of a date or a time that lies far from the present and has a digit at i, or zeros.
func farTimeAt(text []byte, i int, now time.Time) (from, to int) {
	rest := text[i:]
	if !mayBeTime(rest) {
		return 0, 0
	}
	if date, ok := isoDate(rest); ok && !isNear(date, now) {
		return i, i + max(isoDateSize, timestamp(rest))
	}
	if n := timeOfDay(rest); n > 0 {
		if size := farDateBefore(text[:i], rest[n:], now); size > 0 {
			return i - size, i + n
		}
	}
	return 0, 0
}

// mayBeTime is a quick test that most numbers fail, and every date and time passes.
func mayBeTime(text []byte) bool {
	return len(text) >= len("9:00:00") && (text[1] == ':' || text[2] == ':' || text[4] == '-' || text[4] == '/')
}

func mayBeDate(text []byte) bool {
	return len(text) >= isoDateSize && (text[4] == '-' || text[4] == '/')
}

func isNear(date, now time.Time) bool { return now.Sub(date).Abs() < nearness }

// isoDate reads the 2027-01-02 or 2027/01/02 with which a text begins.
func isoDate(text []byte) (date time.Time, ok bool) {
	if !mayBeDate(text) || !shaped(text, "9999-99-99") && !shaped(text, "9999/99/99") {
		return date, false
	}
	year := value(text[:4])
	month := value(text[5:7])
	day := value(text[8:10])
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return date, false
	}
	return time.Date(year, time.Month(month), day, 12, 0, 0, 0, time.UTC), true
}

// farDateBefore takes the texts on both sides of a time of day. It returns the size of the date before it if that
// lies far from the present, and otherwise 0.
func farDateBefore(before, after []byte, now time.Time) (size int) {
	if !mayEndInDate(before) {
		return 0
	}
	for _, form := range dateForms {
		written := before[max(0, len(before)-len(form.shape)):]
		if !shaped(written, form.shape) {
			continue
		}
		for _, layout := range form.layouts {
			if !hasMonth(written, layout) {
				continue
			}
			date, err := time.Parse(layout, string(written))
			if err != nil {
				continue
			}
			if date.Year() == 0 {
				date = date.AddDate(yearOf(date, after, now), 0, 0)
			}
			if isNear(date.Add(12*time.Hour), now) {
				return 0
			}
			size = len(written)
		}
	}
	return size
}

// mayEndInDate is a quick test that most texts fail, and all of dateForms pass.
func mayEndInDate(text []byte) bool {
	n := len(text)
	return n >= len("Jan 02 ") && (isDigit(text[n-2]) || text[n-2] == ',')
}

// hasMonth reports whether a month's name may stand where the layout has one. An error of time.Parse is costly.
func hasMonth(written []byte, layout string) bool {
	at := strings.Index(layout, "Jan")
	if at < 0 {
		return true
	}
	name := [3]byte{written[at] | 0x20, written[at+1] | 0x20, written[at+2] | 0x20}
	return strings.Contains("jan feb mar apr may jun jul aug sep oct nov dec", string(name[:]))
}

// yearOf completes a date that names no year: from the text after its time, as in `date`, or else from the present.
func yearOf(date time.Time, after []byte, now time.Time) int {
	for _, shape := range []string{" 9999", " ??? 9999", " ???? 9999"} {
		if !shaped(after, shape) || digits(after[len(shape):]) > 0 {
			continue
		}
		zone := after[:len(shape)-len("9999")]
		year := value(after[len(zone):len(shape)])
		if 1970 <= year && year <= now.Year()+1 && bytes.Equal(zone, bytes.ToUpper(zone)) {
			return year
		}
	}
	// At the turn of the year, a date that is near lies in the last or the next.
	if date.Month() == time.January {
		return now.Add(nearness).Year()
	}
	return now.Add(-nearness).Year()
}

// timestamp matches a date with a time, which may lack its seconds. A date alone is data.
func timestamp(text []byte) int {
	const date = isoDateSize + len("T")
	if !mayBeDate(text) {
		return 0
	}
	if !shaped(text, "9999-99-99T") && !shaped(text, "9999-99-99 ") && !shaped(text, "9999/99/99 ") {
		return 0
	}
	if n := timeOfDay(text[date:]); n > 0 {
		return date + n
	}
	if shaped(text[date:], "99:99") {
		return date + len("99:99")
	}
	return 0
}

// timeOfDay matches 9:30:05 and 09:30:05, with any fraction.
func timeOfDay(text []byte) int {
	hours := digits(text)
	end := hours + len(":00:00")
	if hours == 0 || hours > 2 || len(text) < end {
		return 0
	}
	sixtieths := func(t []byte) bool { return t[0] == ':' && isDigit(t[1]) && isDigit(t[2]) }
	if !sixtieths(text[hours:]) || !sixtieths(text[hours+3:]) || digits(text[end:]) > 0 {
		return 0
	}
	return end + fraction(text[end:])
}
