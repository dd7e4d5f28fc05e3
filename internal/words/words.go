// Package words writes figures the way that people say them. It is pure, like the core that uses it.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Prefix begins every line that the guard puts in a conversation or a terminal.
const Prefix = "agent-guard: "

// Tokens writes a count of tokens the way people say it: 850, 450k, 10.2M.
func Tokens(n int64) string {
	switch {
	case n >= 999_500_000:
		return Number(float64(n)/1e9) + "B"
	case n >= 999_500:
		return Number(float64(n)/1e6) + "M"
	case n >= 1000:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return strconv.FormatInt(n, 10)
}

// Number writes at most one decimal.
func Number(x float64) string { return strings.TrimSuffix(strconv.FormatFloat(x, 'f', 1, 64), ".0") }

// Dollars writes an exact amount, such as a limit.
func Dollars(usd float64) string { return strings.TrimSuffix(fmt.Sprintf("$%.2f", usd), ".00") }

// Estimate writes an amount that comes from list prices, not from a bill.
func Estimate(usd float64) string { return fmt.Sprintf("an estimated $%.2f", usd) }

// Duration writes a span in its largest fitting unit.
func Duration(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return Number(d.Hours()/24) + " days"
	case d >= 2*time.Hour:
		return Number(d.Hours()) + " h"
	case d >= time.Minute:
		return Number(d.Minutes()) + " min"
	}
	return Number(d.Seconds()) + " s"
}

// Clock writes a time in now's zone, with the weekday unless it is near.
func Clock(t, now time.Time) string {
	if !t.IsZero() && t.Sub(now).Abs() < 18*time.Hour {
		return t.In(now.Location()).Format("15:04")
	}
	return t.In(now.Location()).Format("Mon 15:04")
}

// Count writes a number with the words that agree with it.
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// List writes "a", "a and b" or "a, b and c".
func List(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
