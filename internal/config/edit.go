package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Apply returns the text of a user's file with the change made, and all else as it was. The file need not be valid
// TOML. Any further line that gives the setting becomes a comment, since it could outrank the new value.
func (c Change) Apply(text string) (string, error) {
	d := draft{Change: c, newline: cmp.Or(regexp.MustCompile(`\r\n|\r|\n`).FindString(text), "\n")}
	for _, s := range statements(text) {
		d.take(s)
	}
	edited := d.finish()
	if !c.isOnlyDifference(text, edited) {
		return "", fmt.Errorf("%s cannot be changed without touching other settings; "+
			"mend the mistakes that `agent-guard config` lists, and try again", c.Key())
	}
	return edited, nil
}

// isOnlyDifference reads both texts as a session would, and reports whether they differ by just this change.
func (c Change) isOnlyDifference(text, edited string) bool {
	text = strings.ToValidUTF8(text, "\ufffd")
	edited = strings.ToValidUTF8(edited, "\ufffd")
	file := Layer{IsOwnFile: true}
	want := Resolve(file.readText(text))
	got := Resolve(file.readText(edited))
	value := Value{Name: c.Name, Value: c.plain(c.Text)}
	if c.Removes {
		value = c.DefaultValue()
	}
	i := Index(c.Name)
	if _, isList := c.field(got).(*[]string); isList && !c.Removes {
		// The file spells a list in its own way.
		value.Value = got.Values[i].Value
	}
	want.Values[i] = value
	staysValid := parse(text) == nil || parse(edited) != nil
	return staysValid && slices.Equal(got.Values, want.Values) && reflect.DeepEqual(got.Prices, want.Prices)
}

// statement is a key with its value, a table's header, or any other line of a file.
type statement struct {
	// lines have their ends.
	lines []string
	// header is that of the table in which it stands, or which it begins.
	header string
	// key is empty unless it gives a value, or seems to.
	key     string
	isValid bool
}

// statements splits a file in the way in which recover reads it.
func statements(text string) []statement {
	raw := regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`).FindAllString(text, -1)
	lines := make([]string, len(raw))
	for i, line := range raw {
		lines[i] = readable(line)
	}
	var all []statement
	header := ""
	mistakes := 0
	for i := 0; i < len(raw); i += len(all[len(all)-1].lines) {
		s := statement{lines: raw[i : i+1]}
		switch line := strings.TrimSpace(lines[i]); {
		case line == "" || line[0] == '#' || mistakes > badLinesLimit:
		case line[0] == '[':
			header = line
		default:
			document, taken := new(recovery).statement(lines[i:])
			s.lines = raw[i : i+max(taken, 1)]
			s.key, _ = cutKey(line)
			s.isValid = document != nil
			if !s.isValid {
				mistakes++
			}
		}
		s.header = header
		all = append(all, s)
	}
	return all
}

// readable is a line without its end, as the reader sees it.
func readable(line string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(strings.TrimRight(line, "\r\n"), "\ufffd"), "\u00a0", " ")
}

// draft is the edited file, as far as it has been written.
type draft struct {
	Change
	newline string
	lines   []string
	// place is the number of lines that would come before a new setting.
	place int
	// hasKey means that a key stands above the first table, and inTable that this table has begun.
	hasKey, inTable bool
	isPlaced        bool
}

func (d *draft) take(s statement) {
	if s.header != "" && !d.inTable {
		d.inTable = true
		d.placeAboveComments()
	}
	_, isJob := parse(strings.ToLower(s.header))["jobs"]
	if Index(s.key) == Index(d.Name) && !isJob {
		s.lines = d.rewritten(s)
	}
	d.lines = append(d.lines, s.lines...)
	d.hasKey = d.hasKey || s.key != "" && !d.inTable
	if !d.inTable && (s.key != "" || !d.hasKey) {
		d.place = len(d.lines)
	}
}

// placeAboveComments keeps a new setting from coming between the first table and its comments.
func (d *draft) placeAboveComments() {
	for !d.hasKey && d.place > 0 && strings.HasPrefix(strings.TrimSpace(d.lines[d.place-1]), "#") {
		d.place--
	}
}

// rewritten returns the lines that replace a statement which gives the setting.
func (d *draft) rewritten(s statement) []string {
	whole := strings.Join(s.lines, "")
	hasInnerComment := strings.Contains(strings.Join(s.lines[:len(s.lines)-1], ""), "#")
	if !s.isValid || d.inTable || d.isPlaced || hasInnerComment {
		var comments []string
		for _, line := range s.lines {
			comments = append(comments, "# "+line)
		}
		return comments
	}
	key, rest := cutAround(whole)
	if !d.Removes {
		d.isPlaced = true
		return []string{key + d.literal() + rest}
	}
	if strings.Contains(rest, "#") {
		return []string{strings.TrimLeft(rest, " \t\u00a0")}
	}
	return nil
}

// cutAround returns what stands before a valid statement's value, and what after it.
func cutAround(statement string) (before, after string) {
	const space = " \t\u00a0"
	_, rest, _ := strings.Cut(statement, "=")
	rest = strings.TrimLeft(rest, space)
	value := strings.TrimRight(rest, "\r\n")
	for i, r := range value {
		// A # inside a string leaves what is before it unfinished.
		if r == '#' && parse("key = "+strings.ReplaceAll(readable(value[:i]), "\r", "\n")) != nil {
			value = value[:i]
			break
		}
	}
	return strings.TrimSuffix(statement, rest), rest[len(strings.TrimRight(value, space)):]
}

func (d *draft) finish() string {
	above := strings.Join(d.lines[:d.place], "")
	below := strings.Join(d.lines[d.place:], "")
	if d.Removes || d.isPlaced {
		return above + below
	}
	if above != "" && !strings.ContainsAny(above[len(above)-1:], "\r\n") {
		above += d.newline
	}
	return above + d.Key() + " = " + d.literal() + d.newline + below
}
