package words

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestFiguresAsPeopleWriteThem(t *testing.T) {
	const rejected = -1
	minutes := func(text string) (float64, bool) {
		span, ok := ParseSpan(text, time.Minute)
		return span.Minutes(), ok
	}
	for _, c := range []struct {
		parse func(string) (float64, bool)
		want  map[string]float64
	}{
		{ParseCount, map[string]float64{
			"12": 12, "10M": 1e7, "4.1m": 4_100_000, " 500 K ": 5e5, "1,000,000": 1e6, "1_000": 1000, "1e7": 1e7,
			"2B tokens": 2e9, "10 million": 1e7,
			"": rejected, "k": rejected, "-1": rejected, "$5": rejected, "5%": rejected, "2,5": rejected, "0,500": rejected,
			"1.000,5": rejected, "10MB": rejected, "NaN": rejected, "1e999": rejected, "1 2": rejected,
		}},
		{ParseDollars, map[string]float64{
			"5": 5, "$5": 5, "$ 0.125": 0.125, "5$": 5, "5 USD": 5, "$1.5k": 1500, "$1,000.50": 1000.5, "$.50": 0.5,
			"$": rejected, "€5": rejected, "5 eur": rejected, "$-5": rejected, "5,50": rejected, "2h": rejected,
		}},
		{ParsePercent, map[string]float64{"80": 80, "80%": 80, "12.5 %": 12.5, "15 points": 15, "1k": rejected}},
		{minutes, map[string]float64{
			"30": 30, "2h": 120, "1H30M": 90, "1 hour 30 min": 90, "90s": 1.5, "1.5 days": 2160, "0": 0,
			"": rejected, "h": rejected, "1h30": rejected, "2 months": rejected, "-2h": rejected, "1e30h": rejected,
			"2h!": rejected, "1:30": rejected,
		}},
	} {
		for text, want := range c.want {
			if got, ok := c.parse(text); ok != (want != rejected) || ok && got != want {
				t.Errorf("%q: %v (read: %v), want %v", text, got, ok, want)
			}
		}
	}
}

func TestWhatIsWrittenCanBeReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(1, 1e9).Draw(t, "n")
		isNear := func(got float64, ok bool) bool { return ok && math.Abs(got/float64(n)-1) <= 0.34 }
		span, ok := ParseSpan(Duration(time.Duration(n)*time.Second), 0)
		if !isNear(ParseCount(Tokens(n))) || !isNear(ParseDollars(Dollars(float64(n)))) || !isNear(span.Seconds(), ok) {
			t.Fail()
		}
	})
}
