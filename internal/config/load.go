package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"agent-guard/internal/price"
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
		if (name == Prefix || strings.HasPrefix(name, Prefix+"_")) && name != ParentVariable && name != RunVariable {
			layer.Values[name] = value
		}
	}
	return layer
}

func repositoryFiles() []Layer {
	var layers []Layer
	dir, err := os.Getwd()
	for err == nil {
		if layer := File(filepath.Join(dir, RepositoryFile)); len(layer.Values)+len(layer.Prices)+len(layer.Problems) > 0 {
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
		case "version":
			if AsText(value) != fileVersion {
				layer.Problems = append(layer.Problems, fmt.Sprintf("%s: this agent-guard knows version %s of the format, not %.20q; upgrade it", path, fileVersion, AsText(value)))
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
	} else if err != nil {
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

func (l *Layer) readPrices(table any) {
	models, ok := table.(map[string]any)
	if !ok {
		l.Problems = append(l.Problems, l.Source+`: prices must be tables, such as [prices."my-model"]`)
	}
	l.Prices = price.Overrides{}
	for _, model := range slices.Sorted(maps.Keys(models)) {
		if rate, err := readRate(models[model]); err != nil {
			l.Problems = append(l.Problems, fmt.Sprintf("%s: the price of %.80q is ignored: %v", l.Source, model, err))
		} else {
			l.Prices[strings.ToLower(model)] = rate
		}
	}
}

// readRate prices the cache classes that a table leaves out like input.
func readRate(table any) (price.Rate, error) {
	fields, _ := table.(map[string]any)
	given := map[string]float64{}
	for key, value := range fields {
		key = strings.ToLower(key)
		n, err := strconv.ParseFloat(AsText(value), 64)
		if !slices.Contains([]string{"input", "output", "cache_read", "cache_write", "cache_write_1h"}, key) {
			return price.Rate{}, fmt.Errorf("%.40q is none of input, output, cache_read, cache_write and cache_write_1h", key)
		} else if inRange := 0 <= n && n <= 1e6; err != nil || !inRange {
			return price.Rate{}, fmt.Errorf("%s is not a number of dollars per million tokens", key)
		}
		given[key] = n
	}
	or := func(key string, fallback float64) float64 {
		if n, ok := given[key]; ok {
			return n
		}
		return fallback
	}
	input, output := or("input", -1), or("output", -1)
	if input < 0 || output < 0 {
		return price.Rate{}, errors.New("it needs both input and output")
	}
	write := or("cache_write", input)
	return price.Rate{Input: input, Output: output, CacheRead: or("cache_read", input), CacheWrite: write, CacheWriteHour: or("cache_write_1h", write)}, nil
}
