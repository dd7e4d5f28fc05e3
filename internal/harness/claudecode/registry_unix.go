//go:build unix

package claudecode

// registrySettings finds nothing: only Windows has a registry.
func registrySettings() []settingsFile { return nil }
