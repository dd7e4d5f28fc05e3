package config

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Changed returns the limits that somebody set.
func (c *Config) Changed() []Value {
	return slices.DeleteFunc(slices.Clone(c.Values), func(v Value) bool {
		return v.Source == FromDefault || isPrivate(v.Name)
	})
}

// TOML is a user's file that gives these settings and prices.
func (c *Config) TOML() string {
	document := map[string]any{}
	for _, v := range c.Changed() {
		document[strings.ToLower(v.Name)] = v.Value
	}
	if len(c.Prices) > 0 {
		document["prices"] = c.Prices
	}
	text, _ := toml.Marshal(document)
	return string(text)
}
