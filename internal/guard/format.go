package guard

import (
	"fmt"
	"strings"

	"agent-guard/internal/words"
)

// ShortID is the prefix by which a session is shown and journalled. A UUID of version 7 begins with its time, of
// which 8 digits tell only the minute, so it keeps the milliseconds too. So does an id that begins with "ses_".
func ShortID(session string) string {
	if strings.HasPrefix(session, "ses_") {
		return fmt.Sprintf("%.16s", session)
	}
	if len(session) == len("00000000-0000-7000-0000-000000000000") && session[13:15] == "-7" {
		return session[:13]
	}
	return fmt.Sprintf("%.8s", session)
}

// WindowName is a plan window's name in a sentence.
func WindowName(kind string) string {
	switch kind {
	case FiveHour:
		return "5-hour"
	case Weekly:
		return "weekly"
	}
	return strings.ReplaceAll(kind, "_", " ")
}

// versus ends a fact that begins its figure with used. It says a limit that has just been reached only once.
func versus(noun string, used, limit any) string {
	if figure, _, _ := strings.Cut(fmt.Sprint(used), " "); figure == fmt.Sprint(limit) {
		return ", which is the " + noun
	}
	return fmt.Sprintf(", and the %s is %v", noun, limit)
}

func versusLimit(used, limit any) string { return versus("limit", used, limit) }

// tokensVersus is the figures of a fact about a count of tokens and its limit.
func tokensVersus(used, limit int64) []any {
	return []any{words.Tokens(used), versusLimit(words.Tokens(used), words.Tokens(limit))}
}

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

// roughly writes an estimate in dollars, with no more digits than it can bear.
func roughly(usd float64) string {
	if usd >= 10 {
		return fmt.Sprintf("$%.0f", usd)
	}
	return fmt.Sprintf("$%.2f", max(usd, 0.01))
}

// contextBucket is as much as the journal says about a conversation's size.
func contextBucket(tokens int64) string {
	const width = 50_000
	if tokens == 0 {
		return ""
	}
	low := tokens / width * width
	return words.Tokens(low) + "-" + words.Tokens(low+width)
}
