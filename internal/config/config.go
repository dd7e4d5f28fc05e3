// Package config resolves the settings. One table, [Settings], drives the files, the environment, validation and
// the reference.
//
// Each source is read into a [Layer], and [Resolve] lays them over the defaults: the user's file, the environment,
// then a repository's files, which can only tighten. Reading never fails: what is ignored is named in Problems.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"agent-guard/internal/guard"
	"agent-guard/internal/price"
	"agent-guard/internal/sys/textfile"
)

// Config is the settings in force, with where each came from.
type Config struct {
	guard.Policy
	Journal     bool
	JournalDays int64
	Prices      price.Overrides
	// Store is the address of the shared store, if any.
	Store       Address
	StoreName   string
	MachineName string
	Notify      Command

	// Values has an entry for each of Settings, in the same order.
	Values []Value
}

// Value is a setting as it was given.
type Value struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// The sources that are no files.
const (
	FromDefault     = "default"
	FromEnvironment = "environment"
)

// Layer is one source of settings.
type Layer struct {
	Source string `json:"source"`
	// Values is keyed by variable, or by a setting's name in any letter case.
	Values map[string]string `json:"values,omitempty"`
	// Doubtful is what the lines that were reported seem to mean, by a setting's name. It can only tighten.
	Doubtful map[string]string `json:"doubtful,omitempty"`
	Prices   price.Overrides   `json:"prices,omitempty"`
	// IsOwnFile marks the user's own file. A frozen run does not keep the mark, since its work can reach it.
	IsOwnFile bool `json:"-"`
	// Tightens marks a repository's file, which cannot loosen anything.
	Tightens bool     `json:"tightens,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

func (l *Layer) problem(format string, args ...any) {
	l.Problems = append(l.Problems, l.Source+": "+fmt.Sprintf(format, args...))
}

// doubt notes a value that was written in the wrong way or place. Of several, the strictest is kept.
func (l *Layer) doubt(s *Setting, text string) {
	earlier, repeated := l.Doubtful[s.Name]
	if !s.isNumber() || !s.valid(text) || repeated && s.loosens(earlier, text) {
		return
	}
	if l.Doubtful == nil {
		l.Doubtful = map[string]string{}
	}
	l.Doubtful[s.Name] = text
}

// Resolve lays the layers over the defaults, in order. A value that is not valid keeps the one beneath it.
func Resolve(layers ...Layer) *Config {
	c := &Config{Values: make([]Value, len(Settings)), Prices: price.Overrides{}}
	c.Chosen = map[string]guard.Chooser{}
	c.Outranked = map[string]bool{}
	c.Tariff = price.Tariff{Own: c.Prices}
	for i := range Settings {
		s := &Settings[i]
		s.store(c, s.Default)
		c.Values[i] = s.DefaultValue()
	}
	for _, layer := range layers {
		c.apply(layer)
	}
	for i, problem := range c.Problems {
		c.Problems[i] = textfile.Plain(problem)
	}
	return c
}

func (c *Config) apply(layer Layer) {
	c.Problems = append(c.Problems, layer.Problems...)
	report := func(key, problem string) {
		c.Problems = append(c.Problems, fmt.Sprintf("%s: %.80s %s", layer.Source, key, problem))
	}
	strictly := Layer{Source: layer.Source, Tightens: true}
	// spelled is the key under which the layer has given each setting.
	spelled := map[int]string{}
	for _, key := range slices.Sorted(maps.Keys(layer.Values)) {
		text := strings.TrimSpace(layer.Values[key])
		i := Index(key)
		if other, repeated := spelled[i]; repeated {
			c.set(strictly, key, text)
			report(key, fmt.Sprintf("repeats %s; %s holds", other, c.Values[i].Value))
		} else if problem := c.set(layer, key, text); problem != "" {
			report(key, problem)
		} else if text != "" {
			spelled[i] = key
		}
	}
	for name, text := range layer.Doubtful {
		c.set(strictly, name, text)
	}
	if !layer.Tightens {
		maps.Copy(c.Prices, layer.Prices)
	} else if len(layer.Prices) > 0 {
		report("prices", "cannot be set by a repository")
	}
}

// Index returns the place in Settings of a setting in any spelling, or -1.
func Index(key string) int {
	key = strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
	if key == Prefix {
		key = "MODE"
	}
	key = strings.TrimPrefix(key, Prefix+"_")
	return slices.IndexFunc(Settings, func(s Setting) bool { return s.Name == key })
}

// Named returns a setting by its name in any spelling.
func Named(name string) (*Setting, error) {
	i := Index(name)
	if i < 0 {
		return nil, fmt.Errorf("%.40q is not a setting; %s", name, suggestion(name))
	}
	return &Settings[i], nil
}

// suggestion names the setting that a key is a typo of, or else those of whose names it is the first words.
func suggestion(key string) string {
	const mostTypos = 2
	key = strings.TrimPrefix(strings.ToUpper(fmt.Sprintf("%.80s", key)), Prefix+"_")
	var meant []string
	for _, s := range Settings {
		if levenshtein.ComputeDistance(key, s.Name) <= mostTypos {
			meant = []string{s.Key()}
			break
		}
		if strings.HasPrefix(s.Name, key+"_") {
			meant = append(meant, s.Key())
		}
	}
	if len(meant) == 0 {
		return "`agent-guard config` lists them"
	}
	return "did you mean " + strings.Join(meant, " or ") + "? `agent-guard config` lists them all"
}

// set applies one value, or says why not.
func (c *Config) set(layer Layer, key, text string) (problem string) {
	i := Index(key)
	if i < 0 {
		return "is not a setting; " + suggestion(key)
	}
	s := &Settings[i]
	value := &c.Values[i]
	// An empty value is as good as none, but it empties a list.
	if _, isList := s.field(c).(*[]string); text == "" && !isList {
		return ""
	}
	switch {
	case !layer.IsOwnFile && s.isCommand():
		return "is ignored, since only your own config.toml may name a command"
	case !s.valid(text):
		return fmt.Sprintf("is %.40q, but takes %s; %s holds", text, s.Accepts(), value.Value)
	case layer.Tightens && s.repository == never:
		return "cannot be set by a repository"
	case layer.Tightens && s.loosens(value.Value, text):
		return fmt.Sprintf("is %s, but a repository can only tighten it; %s holds", text, value.Value)
	}
	s.store(c, text)
	value.Value = s.plain(text)
	value.Source = layer.Source
	c.Outranked[s.Name] = !layer.IsOwnFile
	chooser := guard.User
	if layer.Tightens {
		chooser = guard.Repository
	}
	c.Chosen[s.Name] = max(c.Chosen[s.Name], chooser)
	return ""
}
