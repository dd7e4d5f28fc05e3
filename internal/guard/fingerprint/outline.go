package fingerprint

import "bytes"

// An outline is a text with a blank in place of each number, id, hash and temporary name. Here a word is a run of
// letters and digits, and a name is words that are joined by - or _.

const (
	blank = '#'
	// shortText is the size up to which names without a digit are examined too. That takes a look at every letter.
	shortText = 2048
	// longID is the size from which an id blanks the whole name that holds it, such as a UUID or a pod's name.
	longID = 8
)

// appendOutline appends a text's outline to out.
func appendOutline(out, text []byte) []byte {
	next := nextNameWithDigit
	if len(text) <= shortText {
		next = nextName
	}
	done := 0
	for start := next(text, 0); start < len(text); start = next(text, done) {
		// In JSON, the letter after a backslash is no part of a name.
		if start > 0 && text[start-1] == '\\' && isLetter(text[start]) {
			start++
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

func nextName(text []byte, from int) int {
	for from < len(text) && !isInName(text[from]) {
		from++
	}
	return from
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
	return len(name) > len("tmp") && string(name[:3]) == "tmp" ||
		bytes.HasSuffix(before, []byte("tmp.")) || bytes.HasSuffix(before, []byte("/tmp/"))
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

// isID reports whether a word is a hash or a made-up id. A number is none, and neither is a plain word with a number at
// one end, such as step12 or 3rd.
func isID(word []byte) bool {
	start := digits(word)
	end := len(word)
	for end > start && isDigit(word[end-1]) {
		end--
	}
	letters := word[start:end]
	hasDigit := len(letters) < len(word)
	switch {
	case len(letters) == 0:
		return false
	case nextDigit(letters, 0) < len(letters), start > 0 && len(word) >= longID:
		return true
	case isHex(letters):
		return hasDigit && len(word) >= 4 || len(word) >= 6
	}
	return len(word) >= 5 && !isReadable(letters)
}

func isHex(letters []byte) bool {
	for _, c := range letters {
		if c|0x20 < 'a' || c|0x20 > 'f' {
			return false
		}
	}
	return true
}

// isReadable reports whether most of the letters lie in parts that could be spoken. A capital begins a part, as in
// camelCase, unless all are capitals.
func isReadable(letters []byte) bool {
	if !bytes.ContainsFunc(letters, func(c rune) bool { return c >= 'a' }) {
		return couldBeSpoken(letters)
	}
	readable := 0
	start := 0
	for end := 1; end <= len(letters); end++ {
		if end < len(letters) && !isUpper(letters[end]) {
			continue
		}
		if couldBeSpoken(letters[start:end]) {
			readable += end - start
		}
		start = end
	}
	return 4*readable >= 3*len(letters)
}

// couldBeSpoken takes three letters or more, with a vowel, and never five consonants in a row.
func couldBeSpoken(letters []byte) bool {
	consonants := 0
	for _, c := range letters {
		switch c | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			consonants = 0
		default:
			consonants++
		}
		if consonants == 5 {
			return false
		}
	}
	return len(letters) >= 3 && consonants < len(letters)
}
