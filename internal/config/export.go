package config

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func isAboutSharing(key string) bool {
	i := Index(key)
	return i >= 0 && slices.Contains([]string{"STORE", "STORE_NAME", "MACHINE_NAME"}, Settings[i].Name)
}

// WithSharingOf returns the files with another user's file's settings about the shared store. A run freezes
// none of those, since they may hold a password.
func (f Files) WithSharingOf(user Layer) Files {
	values := map[string]string{}
	for key, value := range f.User.Values {
		if !isAboutSharing(key) {
			values[key] = value
		}
	}
	for key, value := range user.Values {
		if isAboutSharing(key) {
			values[key] = value
		}
	}
	f.User.Values = values
	return f
}

// Changed returns the limits that somebody set.
func (c *Config) Changed() []Value {
	return slices.DeleteFunc(slices.Clone(c.Values), func(v Value) bool { return v.Source == FromDefault || isAboutSharing(v.Name) })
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
