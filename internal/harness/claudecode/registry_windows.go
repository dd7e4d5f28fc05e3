package claudecode

import (
	"strings"

	"golang.org/x/sys/windows/registry"
)

const policyKey = `SOFTWARE\Policies\ClaudeCode`

var hives = map[string]registry.Key{"HKLM": registry.LOCAL_MACHINE, "HKCU": registry.CURRENT_USER}

// registrySettings reads the managed settings that a group policy has set.
func registrySettings() []settingsFile {
	return readSettingsWith(readPolicyKey, []string{`HKLM\` + policyKey, `HKCU\` + policyKey})
}

func readPolicyKey(path string) ([]byte, error) {
	hive, below, _ := strings.Cut(path, `\`)
	key, err := registry.OpenKey(hives[hive], below, registry.QUERY_VALUE)
	if err != nil {
		return nil, err
	}
	defer func() { _ = key.Close() }()
	text, _, err := key.GetStringValue("Settings")
	return []byte(text), err
}
