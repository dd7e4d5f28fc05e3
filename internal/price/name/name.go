// Package name reads a model's id in any provider's spelling. The price list is written and searched by its names.
package name

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Name is what all spellings of a model's id have in common. Both us.anthropic.claude-opus-4-5-20251101-v1:0 and
// claude-4.5-opus@20251101 are version "4.5" of the family "claude-opus", in the snapshot "20251101".
type Name struct{ Family, Version, Snapshot string }

// brands begins the names of the models that only their vendors serve.
var brands = []string{"claude", "gpt", "gemini", "grok"}

func isBrand(word string) bool { return slices.Contains(brands, word) }

// Parse reads an id.
func Parse(id string) Name {
	id, _, _ = strings.Cut(strings.ToLower(id), "[")
	words := split(id[strings.LastIndexByte(id, '/')+1:])
	if start := slices.IndexFunc(words, isBrand); start >= 0 && !slices.ContainsFunc(words, isSize) {
		// Gateways put their own words before a name, and Bedrock puts a revision such as v1:0 after it.
		words = words[start:]
		if revision := slices.Index(words, "v"); revision >= 0 {
			words = words[:revision]
		}
	}
	var family, version, snapshot []string
	versionEnded := false
	for _, word := range words {
		switch {
		case isNumber(word) && len(word) <= 2 && !versionEnded:
			version = append(version, word)
			continue
		case isNumber(word) || word == "latest":
			snapshot = append(snapshot, word)
		case word != "preview":
			family = append(family, word)
		}
		versionEnded = len(version)+len(snapshot) > 0 || word == "preview"
	}
	return Name{
		Family:   strings.Join(family, "-"),
		Version:  strings.TrimSuffix(strings.Join(version, "."), ".0"),
		Snapshot: strings.Join(snapshot, ""),
	}
}

// split cuts an id into runs of letters and runs of digits. A size, such as 120b, stays whole.
func split(id string) (words []string) {
	isSeparator := func(r rune) bool { return !isDigit(r) && (r < 'a' || r > 'z') }
	for field := range strings.FieldsFuncSeq(id, isSeparator) {
		for field != "" {
			inDigits := isDigit(rune(field[0]))
			end := strings.IndexFunc(field, func(r rune) bool { return isDigit(r) != inDigits })
			if end < 0 || isSize(field) {
				end = len(field)
			}
			words = append(words, field[:end])
			field = field[end:]
		}
	}
	return words
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isNumber(word string) bool { return word != "" && strings.TrimFunc(word, isDigit) == "" }

// isSize reports whether a word counts billions of weights, as in the names of models that anybody can run.
func isSize(word string) bool {
	number, hasUnit := strings.CutSuffix(word, "b")
	return hasUnit && isNumber(number)
}

// HasSize reports whether the name counts the model's weights.
func (n Name) HasSize() bool { return slices.ContainsFunc(strings.Split(n.Family, "-"), isSize) }

// Proprietary reports whether the name is that of a version of a model that only its vendor serves.
func (n Name) Proprietary() bool {
	brand, _, _ := strings.Cut(n.Family, "-")
	return isBrand(brand) && n.Version != "" && !n.HasSize()
}

// Compare orders names by family, and a family's versions from the oldest.
func Compare(a, b Name) int {
	if a.Family != b.Family {
		return cmp.Compare(a.Family, b.Family)
	}
	return cmp.Or(
		cmp.Compare(a.number(), b.number()),
		cmp.Compare(a.Version, b.Version),
		cmp.Compare(a.Snapshot, b.Snapshot),
	)
}

// number reads the version as a decimal, as vendors do: Grok 4.20 came before 4.3.
func (n Name) number() float64 {
	number, _ := strconv.ParseFloat(n.Version, 64)
	return number
}
