package fingerprint

import "bytes"

// This file tells made-up ids from words by their form.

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
	return len(word) >= shortestID && !isReadable(letters)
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
	if isUpper(letters[0]) && !bytes.ContainsFunc(letters, func(c rune) bool { return c >= 'a' }) {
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

func isInBase64(c byte) bool { return isInName(c) || c == '+' || c == '/' }

// base64Around returns the bounds of the run of base64's signs around i. It goes back no further than first.
func base64Around(text []byte, first, i int) (from, to int) {
	from = i
	for from > first && isInBase64(text[from-1]) {
		from--
	}
	to = i
	for to < len(text) && isInBase64(text[to]) {
		to++
	}
	return from, to
}

// isRandomBase64 tells an encoded hash or token from a path by its capitals, which make up about two fifths of one.
// A run of letters alone is left to isID.
func isRandomBase64(run []byte) bool {
	if len(run) < 2*longID {
		return false
	}
	capitals := 0
	onlyLetters := true
	for _, c := range run {
		if isUpper(c) {
			capitals++
		}
		onlyLetters = onlyLetters && isLetter(c)
	}
	return !onlyLetters && len(run) <= 5*capitals && 4*capitals <= 3*len(run)
}
