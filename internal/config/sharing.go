package config

import (
	"slices"
)

// isPrivate reports whether a setting says how to reach something, and so may hold a secret. It sets no limit.
func isPrivate(key string) bool {
	i := Index(key)
	return i >= 0 && slices.Contains([]string{"STORE", "STORE_NAME", "MACHINE_NAME", "NOTIFY"}, Settings[i].Name)
}

// WithSharingOf returns the files with the settings about the shared store and NOTIFY taken from the user's file.
// A job's run saves none of those settings, since they may hold a password.
func (f Files) WithSharingOf(user Layer) Files {
	values := map[string]string{}
	for key, value := range f.User.Values {
		if !isPrivate(key) {
			values[key] = value
		}
	}
	for key, value := range user.Values {
		if isPrivate(key) {
			values[key] = value
		}
	}
	f.User.Values = values
	f.User.IsOwnFile = user.IsOwnFile
	return f
}
