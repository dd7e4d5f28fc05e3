package price

// Date is when the list was last compared with the vendors' published prices.
const Date = "2027-01-02"

// listed is one model. Its name is a family and a version, as identify gives them.
type listed struct {
	family, version string
	rate            Rate
}

// claude is the rate of a model whose cache writes cost more than input: a quarter more, or twice for an hour.
func claude(input, cacheRead, output float64) Rate {
	return Rate{Input: input, CacheWrite: 1.25 * input, CacheWriteHour: 2 * input, CacheRead: cacheRead, Output: output}
}

// freeWrites is the rate of a vendor that bills a cache write as plain input.
func freeWrites(input, cacheRead, output float64) Rate {
	return Rate{Input: input, CacheWrite: input, CacheWriteHour: input, CacheRead: cacheRead, Output: output}
}

var list = []listed{
	{"fable", "5.2", claude(8, 0.20, 40)},
	{"fable", "5.1", claude(10, 0.25, 50)},
	{"fable", "5", claude(10, 1, 50)},
	{"opus", "5.6", claude(4, 0.20, 20).fast(2)},
	{"opus", "5.5", claude(4, 0.20, 20).fast(2)},
	{"opus", "5", claude(5, 0.50, 25).fast(2)},
	{"opus", "4.8", claude(5, 0.50, 25).fast(2)},
	{"opus", "4.7", claude(5, 0.50, 25).fast(6)},
	{"opus", "4.6", claude(5, 0.50, 25).fast(6)},
	{"opus", "4.5", claude(5, 0.50, 25)},
	{"sonnet", "5.6", claude(2, 0.10, 10)},
	{"sonnet", "5.5", claude(2, 0.10, 10)},
	{"sonnet", "5", claude(2, 0.20, 10)},
	{"sonnet", "4.6", claude(3, 0.30, 15)},
	{"haiku", "5.5", claude(0.10, 0.01, 0.50).above(100_000, 5)},
	{"haiku", "4.5", claude(1, 0.10, 5)},
	{"astra", "6.3", freeWrites(8, 0.40, 40)},
	{"astra", "6", freeWrites(10, 1, 50)},
	{"sol", "6.2", freeWrites(2, 0.10, 10)},
	{"sol", "6.1", freeWrites(2, 0.10, 10)},
	{"terra", "6.1", freeWrites(1, 0.05, 5)},
	{"luna", "6", freeWrites(0.10, 0.01, 0.50)},
	{"carbon", "4", freeWrites(4, 0.20, 20)},
	{"argon", "4", freeWrites(4, 0.20, 20)},
	{"hydrogen", "4", freeWrites(1.50, 0.075, 7.50)},
	{"flash", "3.8", freeWrites(1.50, 0.15, 7.50)},
}

// vendors names the word that a model's id must hold to be of a family, so
// that a local model called "flash" or "opus" stays unpriced.
var vendors = map[string]string{
	"fable": "claude", "opus": "claude", "sonnet": "claude", "haiku": "claude",
	"astra": "gpt", "sol": "gpt", "terra": "gpt", "luna": "gpt",
	"carbon": "gemini", "argon": "gemini", "hydrogen": "gemini", "flash": "gemini",
}
