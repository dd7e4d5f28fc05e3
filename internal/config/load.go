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
	if path, err := UserFile(); err == nil {
		files.User = File(path)
	}
	return files
}

// UserFile is the path of the user's own file of settings.
func UserFile() (string, error) {
	dir, err := home.Config()
	return filepath.Join(dir, "config.toml"), err
}

// Layers puts the environment and the given layers after the user's file, and the repository's files last.
func (f Files) Layers(between ...Layer) []Layer {
	return slices.Concat([]Layer{f.User, Variables(FromEnvironment, os.Environ())}, between, f.Repository)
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
		layer := Layer{Source: filepath.Join(dir, RepositoryFile), Tightens: true}.read()
		if len(layer.Values) > 0 || len(layer.Prices) > 0 || len(layer.Problems) > 0 {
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

// File reads the user's file of settings. A file that is absent is an empty layer.
func File(path string) Layer { return Layer{Source: path, IsOwnFile: true}.read() }

// read fills a layer from the file that is its source.
func (l Layer) read() Layer {
	data, err := textfile.Read(l.Source)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			l.Problems = []string{err.Error() + "; the whole file is ignored"}
		}
		return l
	}
	return l.readText(string(data))
}

func (l Layer) readText(text string) Layer {
	document := parse(text)
	if document == nil {
		document = l.recover(text)
	}
	l.Values = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		l.readKey(key, document[key])
	}
	return l
}

func (l *Layer) readKey(key string, value any) {
	table, isTable := value.(map[string]any)
	switch name := strings.ToLower(key); {
	case name == "prices":
		l.readPrices(value)
	case name == "jobs":
		// Package job reads those of a repository's file.
		if !l.Tightens {
			l.rejectJobs(table)
		}
	case name == "version":
		if AsText(value) != fileVersion {
			l.problem("this agent-guard knows version %s of the format, not %.20q; upgrade it", fileVersion, AsText(value))
		}
	case isTable:
		if size := len(table); len(l.withoutStrays(key, table)) == size {
			l.problem("[%.80s] is not a table that the file may have", key)
		}
	default:
		l.Values[key] = valueText(key, value)
	}
}

// belowTable is the problem of a setting that TOML takes as a part of the table above it.
const belowTable = "%s stands below [%.80s], and so belongs to that table; move it above the first table"

// withoutStrays takes out of a table, and reports, the settings that were written below its header.
func (l *Layer) withoutStrays(header string, table map[string]any) map[string]any {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if i := Index(key); i >= 0 {
			l.problem(belowTable, key, header)
			l.doubt(&Settings[i], AsText(table[key]))
			delete(table, key)
		}
	}
	return table
}

// rejectJobs reports the jobs in the user's file. Their settings may be meant for one job, and so do not count at all.
func (l *Layer) rejectJobs(jobs map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job, _ := jobs[name].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(job)) {
			if Index(key) >= 0 {
				l.problem(belowTable, key, "jobs."+name)
			}
		}
	}
	l.problem("[jobs] is ignored here; jobs are declared in a repository's %s", RepositoryFile)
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
