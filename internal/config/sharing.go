package config

import (
	"slices"
)

func isAboutSharing(key string) bool {
	i := Index(key)
	return i >= 0 && slices.Contains([]string{"STORE", "STORE_NAME", "MACHINE_NAME"}, Settings[i].Name)
}

// WithSharingOf returns the files with the settings about the shared store taken from the given user's file.
// A job's run saves none of those settings, since they may hold a password.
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
