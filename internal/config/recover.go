package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

const (
	// badLinesLimit is where a file stops being a file of settings with some typos.
	badLinesLimit = 100
	// statementLines bounds a list or a text that spans lines.
	statementLines = 200
)

// recovery reads a file that is not valid TOML, one statement at a time.
type recovery struct {
	layer    *Layer
	document map[string]any
	// header is the line that began the current table, or empty at the top of the file.
	header string
	// lost means that the last header could not be read, so nobody knows what the lines below it belong to.
	lost bool
}

// recover returns what can be read of a broken file, and names each line that cannot.
func (l *Layer) recover(text string) map[string]any {
	r := recovery{layer: l, document: map[string]any{}}
	// Old line ends, and the spaces that come with text from a web page, are not TOML but leave no doubt.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); {
		if len(l.Problems) == badLinesLimit {
			l.problem("line %d and all below it are ignored, after so many mistakes", i+1)
			break
		}
		taken, fault := r.read(lines[i:])
		if fault != "" {
			l.problem("line %d %s", i+1, fault)
		}
		i += taken
	}
	return r.document
}

// read takes the statement with which the lines begin. It returns how many lines that was, and what is wrong with it.
func (r *recovery) read(lines []string) (taken int, fault string) {
	line := strings.TrimSpace(lines[0])
	switch {
	case line == "" || line[0] == '#':
		return 1, ""
	case line[0] == '[':
		r.header = line
		r.lost = parse(line) == nil
		if r.lost {
			return 1, "is not a table's header, so that table is ignored"
		}
		return 1, ""
	case r.lost:
		return 1, ""
	}
	statement, taken := r.statement(lines)
	if statement == nil {
		return 1, "is not valid TOML" + r.salvageAll(line)
	}
	if !merge(r.document, statement) {
		return taken, "repeats a key" + r.salvageRepeat(statement)
	}
	return taken, ""
}

// statement parses the fewest lines that are valid together. It returns nil if none are.
func (r *recovery) statement(lines []string) (document map[string]any, taken int) {
	for i, line := range lines[:min(len(lines), statementLines)] {
		if mayEnd := i == 0 || strings.ContainsAny(line, `]}"'`); !mayEnd {
			continue
		}
		if document := parse(r.header + "\n" + strings.Join(lines[:i+1], "\n") + "\n"); document != nil {
			return document, i + 1
		}
	}
	return nil, 0
}

func parse(text string) map[string]any {
	document := map[string]any{}
	if toml.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	return document
}

// merge adds one statement to a document. It reports false if the key is taken.
func merge(document, statement map[string]any) bool {
	for key, value := range statement {
		if document[key] == nil {
			document[key] = value
			continue
		}
		existing, wasTable := document[key].(map[string]any)
		table, isTable := value.(map[string]any)
		if !wasTable || !isTable || !merge(existing, table) {
			return false
		}
	}
	return true
}

// salvageAll salvages each of the settings that a line may hold, as one in a shell's or JSON's style does.
func (r *recovery) salvageAll(line string) (advice string) {
	line, _, _ = strings.Cut(line, "#")
	line, _, _ = strings.Cut(line, " //")
	line = strings.NewReplacer(", ", ";", `,"`, `;"`, "{", "", "}", "").Replace(line)
	for part := range strings.SplitSeq(line, ";") {
		advice += r.salvage(strings.TrimSpace(part))
	}
	return advice
}

// salvage keeps what a bad line seems to mean, as `budget_usd = $5` or `budget_usd: “5”` does, and returns advice.
// The advice quotes nothing of the line but a valid figure, since the line may hold a password.
func (r *recovery) salvage(line string) string {
	name, value := cutKey(line)
	i := Index(name)
	if i < 0 || r.header != "" {
		return ""
	}
	s := &Settings[i]
	key := s.Key()
	if !s.isNumber() || !s.valid(value) {
		return fmt.Sprintf("; %s takes %s, in straight quotes", key, s.Accepts())
	}
	r.layer.doubt(s, value)
	return fmt.Sprintf("; write %s = %.40q, which until then counts only if it is stricter", key, value)
}

// cutKey returns the key and the value that a line seems to give, whether or not it is valid.
func cutKey(line string) (key, value string) {
	line = strings.TrimPrefix(line, "export ")
	end := strings.IndexFunc(line, func(r rune) bool { return r == '=' || r == ':' || unicode.IsSpace(r) })
	if end < 0 {
		return "", ""
	}
	isDebris := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Quotation_Mark, r) || strings.ContainsRune("=:;,`", r)
	}
	return strings.TrimFunc(line[:end], isDebris), strings.TrimFunc(line[end:], isDebris)
}

// salvageRepeat keeps the second value of a setting, for the case that it is the stricter.
func (r *recovery) salvageRepeat(statement map[string]any) string {
	for key, value := range statement {
		if i := Index(key); i >= 0 && Settings[i].repository != never {
			r.layer.doubt(&Settings[i], AsText(value))
			return "; the stricter value of " + key + " holds"
		}
	}
	return "; the first value holds"
}
