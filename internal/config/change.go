package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"agent-guard/internal/sys/textfile"
	"agent-guard/internal/words"
)

// Change is what a person wants of one setting in their own file.
type Change struct {
	*Setting
	// Text is the new value, as they gave it.
	Text string
	// Removes means that the file is to name the setting no more.
	Removes bool
}

// valueLimit bounds a value, in bytes.
const valueLimit = 4096

// Unset is the change that takes a setting out of the file.
func Unset(name string) (Change, error) {
	s, err := Named(name)
	return Change{Setting: s, Removes: true}, err
}

// Set is the change that gives a setting a value.
func Set(name, text string) (Change, error) {
	c, err := Unset(name)
	if err != nil {
		return Change{}, err
	}
	c.Removes = false
	c.Text = strings.TrimSpace(text)
	switch {
	case c.Text == "":
		return Change{}, fmt.Errorf("%s needs a value: %s", c.Key(), c.Accepts())
	case len(c.Text) > valueLimit || textfile.Plain(c.Text) != c.Text:
		return Change{}, fmt.Errorf("a value is one line of text, of up to %d bytes", valueLimit)
	case !c.valid(c.Text):
		return Change{}, fmt.Errorf("%s takes %s, not %.40q", c.Key(), c.Accepts(), c.Text)
	}
	if share, isShare := c.bareFraction(); isShare {
		const format = "%s takes a percentage, so %s is unclear: write %s%% or %s%%"
		return Change{}, fmt.Errorf(format, c.Key(), c.Text, words.Number(100*share), c.Text)
	}
	return c, nil
}

// bareFraction finds a percentage such as 0.8, by which a person may mean 80%.
func (c Change) bareFraction() (float64, bool) {
	number, err := strconv.ParseFloat(c.Text, 64)
	return number, err == nil && strings.HasSuffix(c.Name, "_PERCENT") && 0 < number && number < 1
}

// literal is the value in TOML. It keeps the person's own form, such as "50M".
func (c Change) literal() string {
	var read Config
	c.store(&read, c.Text)
	if list, isList := c.field(&read).(*[]string); isList {
		var items []string
		for _, item := range *list {
			items = append(items, quoted(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if isBare, _ := regexp.MatchString(`^(0|[1-9]\d{0,14})(\.\d+)?$`, c.Text); isBare && c.isNumber() {
		return c.Text
	}
	return quoted(c.Text)
}

// quoted is a TOML string, for a text without control characters.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
