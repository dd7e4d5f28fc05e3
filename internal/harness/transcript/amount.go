package transcript

import "strconv"

// largestAmount keeps sums finite. No harness writes a figure near it, in any unit.
const largestAmount = 1e15

// Amount reads a JSON number that stands for money. Anything else, or an amount that cannot be true, is 0.
func Amount(number []byte) float64 {
	amount, _ := strconv.ParseFloat(Borrow(number), 64)
	if amount > 0 && amount < largestAmount {
		return amount
	}
	return 0
}
