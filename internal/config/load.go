package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agent-guard/internal/sys/home"
	"agent-guard/internal/sys/textfile"
)

// RepositoryFile is the name of the file with which a repository tightens limits.
const RepositoryFile = ".agent-guard.toml"

// fileVersion is the format of the configuration files. A file may name it as `version`.
const fileVersion = "1"

// Files is the settings that come from files.
type Files struct {
	User Layer `json:"user"`
	// Repository is in order, from the root folder down.
	Repository []Layer `json:"repository"`
}

// ReadFiles reads the files that apply to work in the current folder.
func ReadFiles() Files {
	files := Files{Repository: repositoryFiles()}
	if dir, err := home.Config(); err == nil {
		files.User = File(filepath.Join(dir, "config.toml"))
	}
	return files
}

// Layers puts the environment and the given layers after the user's file, and the repository's files last.
func (f Files) Layers(between ...Layer) []Layer {
	return slices.Concat([]Layer{f.User, Variables("environment", os.Environ())}, between, f.Repository)
}

// Resolve is the settings of this process.
func (f Files) Resolve() *Config { return Resolve(f.Layers()...) }

// Variables picks the guard's settings from NAME=VALUE pairs.
func Variables(source string, pairs []string) Layer {
	layer := Layer{Source: source, Values: map[string]string{}}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		hasPrefix := name == Prefix || strings.HasPrefix(name, Prefix+"_")
		if hasPrefix && name != ParentVariable && name != RunVariable {
			layer.Values[name] = value
		}
	}
	return layer
}

// repositoryFiles reads the repository's file in the current folder and in each above it, the outermost first.
func repositoryFiles() []Layer {
	dir, err := os.Getwd()
	if err != nil {
		return nil
	}
	var layers []Layer
	for {
		layer := File(filepath.Join(dir, RepositoryFile))
		if len(layer.Values) > 0 || len(layer.Prices) > 0 || len(layer.Problems) > 0 {
			layer.Tightens = true
			layers = append(layers, layer)
		}
		if filepath.Dir(dir) == dir {
			break
		}
		dir = filepath.Dir(dir)
	}
	slices.Reverse(layers)
	return layers
}

// File reads a TOML file of settings. A file that is absent is an empty layer.
func File(path string) Layer {
	layer := Layer{Source: path, Values: map[string]string{}}
	var document map[string]any
	if err := Decode(path, &document); err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			layer.Problems = []string{err.Error() + "; the whole file is ignored"}
		}
		return layer
	}
	for key, value := range document {
		switch strings.ToLower(key) {
		case "prices":
			layer.readPrices(value)
		case "jobs":
			// Package job reads these.
		case "version":
			if AsText(value) != fileVersion {
				layer.Problems = append(layer.Problems, fmt.Sprintf(
					"%s: this agent-guard knows version %s of the format, not %.20q; upgrade it",
					path, fileVersion, AsText(value)))
			}
		default:
			layer.Values[key] = AsText(value)
		}
	}
	return layer
}

// Decode reads a TOML file. Its errors name the file and the line.
func Decode(path string, into any) error {
	data, err := textfile.Read(path)
	if err != nil {
		return err
	}
	err = toml.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("%s: line %d: %s", path, line, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// AsText is a TOML value as a variable would give it.
func AsText(value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		parts := make([]string, len(value))
		for i, part := range value {
			parts[i] = AsText(part)
		}
		return strings.Join(parts, ",")
	}
	return fmt.Sprint(value)
}
