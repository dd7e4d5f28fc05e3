package schedule

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cronFolders are cron's own PATH.
var cronFolders = []string{"/usr/bin", "/bin"}

// searchPath finds programs as the shell that cron starts will.
type searchPath struct {
	dir     string
	folders []string
}

// newSearchPath adds cron's own folders, and leaves out repeats and relative folders, which the job could fill.
func newSearchPath(dir, path string) searchPath {
	p := searchPath{dir: dir}
	for _, folder := range append(filepath.SplitList(path), cronFolders...) {
		folder = filepath.Clean(folder)
		if filepath.IsAbs(folder) && !slices.Contains(p.folders, folder) {
			p.folders = append(p.folders, folder)
		}
	}
	return p
}

func (p searchPath) String() string { return strings.Join(p.folders, ":") }

// only keeps cron's own folders and those that hold one of the files.
func (p searchPath) only(files []string) searchPath {
	p.folders = slices.DeleteFunc(slices.Clone(p.folders), func(folder string) bool {
		holds := func(file string) bool { return filepath.Dir(file) == folder }
		return !slices.Contains(cronFolders, folder) && !slices.ContainsFunc(files, holds)
	})
	return p
}

// find returns the absolute path of an executable file, or "".
func (p searchPath) find(name string) string {
	folders := p.folders
	if filepath.IsAbs(name) {
		folders = []string{""}
	} else if strings.Contains(name, "/") {
		folders = []string{p.dir}
	}
	for _, folder := range folders {
		file := filepath.Join(folder, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return file
		}
	}
	return ""
}

// needs returns the files that it takes to start a program, and a warning for each that is missing.
func (p searchPath) needs(program string) (files, warnings []string) {
	if program == "" {
		return nil, nil
	}
	file := p.find(program)
	if file == "" {
		return nil, []string{fmt.Sprintf("a scheduled run will not find the program %q: "+
			"check that it is executable, and put its folder on the PATH or give its full path", program)}
	}
	files = []string{file}
	for _, name := range interpreters(file) {
		if found := p.find(name); found != "" {
			files = append(files, found)
		} else {
			warnings = append(warnings, fmt.Sprintf("a scheduled run will not find %q, the interpreter of %q: "+
				"install it, or put its folder on the PATH", name, file))
		}
	}
	return files, warnings
}

// interpreters returns the program on a script's #! line and, if that is env, the one that env starts.
func interpreters(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := strings.Cut(string(head), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	// The kernel takes a carriage return as part of the name.
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				return []string{words[0], word}
			}
		}
	}
	return words[:1]
}
