package claudecode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"agent-guard/internal/config"
	"agent-guard/internal/sys/textfile"
)

// settingsFile is what the guard reads of one of the client's settings files.
type settingsFile struct {
	Env             map[string]json.RawMessage `json:"env"`
	EnabledPlugins  map[string]any             `json:"enabledPlugins"`
	DisableAllHooks bool                       `json:"disableAllHooks"`
	policy

	path string
	err  error
}

// settingsFiles reads the user's settings and those of the current folder, the weakest first.
func settingsFiles() []settingsFile {
	project, _ := filepath.Abs(".claude")
	paths := []string{
		settingsPath(),
		filepath.Join(project, "settings.json"),
		filepath.Join(project, "settings.local.json"),
	}
	return readSettings(slices.Compact(paths))
}

// readSettings leaves out the files that are missing or empty.
func readSettings(paths []string) []settingsFile { return readSettingsWith(textfile.Read, paths) }

// readSettingsWith is readSettings for any place from which read gets JSON.
func readSettingsWith(read func(path string) ([]byte, error), paths []string) (files []settingsFile) {
	for _, path := range paths {
		file := settingsFile{path: path}
		data, err := read(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(string(data)) == "" {
			continue
		}
		if err == nil {
			data, err = hujson.Standardize(data)
		}
		if err == nil {
			err = json.Unmarshal(data, &file)
		}
		if err != nil {
			file.err = fmt.Errorf("%s cannot be read: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
		}
		files = append(files, file)
	}
	return files
}

// settings reads each file's env block, which the client lays over its own environment.
func settings() []config.Layer {
	var layers []config.Layer
	for _, file := range settingsFiles() {
		var pairs []string
		for variable, raw := range file.Env {
			if strings.HasPrefix(variable, config.Prefix) {
				value := string(raw)
				_ = json.Unmarshal(raw, &value)
				pairs = append(pairs, variable+"="+value)
			}
		}
		layer := config.Variables(file.path, pairs)
		if file.err != nil {
			layer.Problems = []string{file.err.Error()}
		}
		layers = append(layers, layer)
	}
	return layers
}
