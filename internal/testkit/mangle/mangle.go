// Package mangle damages valid input for tests, the same way on every run.
package mangle

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

var (
	field = regexp.MustCompile(`"\w+":`)
	junk  = []string{
		"null", "0", "-1", "1e30", "99999999999999999999", `""`, "[]", "[null]", "{}", "true",
		"*", "/0", "-", ",", "\xff", "é", "\r\n", "\x00",
	}
)

// Text cuts, drops or inserts something, or gives a JSON field a value of another kind.
func Text(random *rand.Rand, text string) string {
	at := random.IntN(len(text) + 1)
	other := junk[random.IntN(len(junk))]
	if fields := field.FindAllStringIndex(text, -1); len(fields) > 0 && random.IntN(4) > 0 {
		at = fields[random.IntN(len(fields))][1]
		return text[:at] + other + `,"was":` + text[at:]
	}
	switch random.IntN(3) {
	case 0: // Cut off the rest.
		return text[:at]
	case 1: // Drop a byte.
		return text[:at] + text[min(len(text), at+1):]
	}
	return text[:at] + other + text[at:]
}

// Seed gives a fuzz test the samples and damaged copies of them, which a plain test run then tries.
func Seed(f *testing.F, samples ...string) {
	random := rand.New(rand.NewPCG(8, 8))
	for _, sample := range samples {
		f.Add(sample)
		for range 100 {
			f.Add(Text(random, sample))
		}
	}
}
