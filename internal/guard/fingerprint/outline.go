package fingerprint

import "bytes"

// An outline is a text with a blank in place of each number, id, hash and temporary name. Here a word is a run of
// letters and digits, and a name is words that are joined by - or _.

const (
	blank = '#'
	// Names without a digit take a look at every letter. They are examined in a text of up to shortText bytes, and
	// up to shortTextWithTmp in one that may hold a temporary name.
	shortText        = 200
	shortTextWithTmp = 4096
	// shortestID is the fewest letters that can be told from a word.
	shortestID = 5
	// longID is the size from which an id blanks the whole name that holds it, such as a UUID or a pod's name.
	longID = 8
)

// appendOutline appends a text's outline to out.
func appendOutline(out, text []byte) []byte {
	next := nextNameWithDigit
	if len(text) <= shortText || len(text) <= shortTextWithTmp && bytes.Contains(text, []byte("tmp")) {
		next = nextLongNameOrNumber
	}
	done := 0
	// The text up to here has been searched for base64.
	searched := 0
	for start := next(text, 0); start < len(text); start = next(text, done) {
		// In JSON, the letter after a backslash is no part of a name.
		if start > 0 && text[start-1] == '\\' && isLetter(text[start]) {
			start++
		}
		if start >= searched {
			var from int
			from, searched = base64Around(text, done, start)
			if isRandomBase64(text[from:searched]) {
				out = appendBlank(append(out, text[done:from]...))
				done = searched
				continue
			}
		}
		end := start
		for end < len(text) && isInName(text[end]) {
			end++
		}
		out = append(out, text[done:start]...)
		out = appendName(out, text[:start], text[start:end])
		done = end
	}
	return append(out, text[done:]...)
}

func isJoint(c byte) bool  { return c == '-' || c == '_' }
func isInName(c byte) bool { return isLetter(c) || isDigit(c) || isJoint(c) }

// nextLongNameOrNumber returns the start of the next name that has a digit or could be an id, or the text's length.
func nextLongNameOrNumber(text []byte, from int) int {
	start := from
	for i := from; i < len(text); i++ {
		if !isInName(text[i]) {
			start = i + 1
		} else if isDigit(text[i]) || i+1-start >= shortestID {
			return start
		}
	}
	return len(text)
}

func nextNameWithDigit(text []byte, from int) int {
	start := nextDigit(text, from)
	for start < len(text) && start > from && isInName(text[start-1]) {
		start--
	}
	return start
}

// appendName appends the outline of a name, which follows the text before.
func appendName(out, before, name []byte) []byte {
	if digits(name) == len(name) && len(name) > 0 || isTemporary(before, name) || followsIDLabel(before) {
		return appendBlank(out)
	}
	mark := len(out)
	for len(name) > 0 {
		size := 1
		for !isJoint(name[0]) && size < len(name) && !isJoint(name[size]) {
			size++
		}
		word := name[:size]
		name = name[size:]
		switch {
		case !isID(word):
			out = appendWithoutDigits(out, word)
		case len(word) >= longID:
			return appendBlank(out[:mark])
		default:
			out = appendBlank(out)
		}
	}
	return out
}

func appendWithoutDigits(out, word []byte) []byte {
	for _, c := range word {
		if isDigit(c) {
			out = appendBlank(out)
		} else {
			out = append(out, c)
		}
	}
	return out
}

// appendBlank joins a blank with its padding and its sign, and with one just before it: 9, -10 and 1,024.5 are alike.
func appendBlank(out []byte) []byte {
	end := len(out)
	for end > 0 && (out[end-1] == ' ' || out[end-1] == '-') {
		end--
	}
	if end > 1 && out[end-2] == blank && (out[end-1] == '.' || out[end-1] == ',') {
		end--
	}
	if end > 0 && out[end-1] == blank {
		return out[:end]
	}
	return append(out[:end], blank)
}

// isTemporary matches the names that mktemp and its like make up.
func isTemporary(before, name []byte) bool {
	last := before[max(0, len(before)-len("tmp/")):]
	return string(last) == "tmp." || string(last) == "tmp/" || len(name) > len("tmp") && string(name[:3]) == "tmp"
}

// followsIDLabel reports whether a text ends like `id: `, `"requestId":"` or `trace_id=`.
func followsIDLabel(text []byte) bool {
	end := len(text)
	assigns := false
	for ; end > 0 && len(text)-end < 6; end-- {
		if c := text[end-1]; c == ':' || c == '=' {
			assigns = true
		} else if c != ' ' && c != '"' && c != '\\' {
			break
		}
	}
	if !assigns || end < 2 || text[end-2]|0x20 != 'i' || text[end-1]|0x20 != 'd' {
		return false
	}
	return isUpper(text[end-2]) || end == 2 || !isLetter(text[end-3])
}
