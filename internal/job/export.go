package job

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agent-guard/internal/job/ledger"
)

// A .gitattributes file beside the exported ledgers keeps their line ends, whatever the clone's settings.
const (
	attributesFile = ".gitattributes"
	attributes     = "* -text\n"
)

// elsewhere stands for an absolute path in all that is committed.
const elsewhere = "(a path on the machine)"

// exportLedger copies a run's ledger into a work tree. It returns the files to commit, relative to the root, and a
// function that removes those of them that are new.
func (w *Workspace) exportLedger(workTree, job, run string) (files []string, undo func(), err error) {
	var created []string
	undo = func() {
		for _, file := range created {
			_ = os.Remove(filepath.Join(workTree, file))
		}
	}
	rows, err := publicLedger(w.ledgerPath(job, run))
	if err != nil {
		return nil, undo, err
	}
	// The run may have put a link in the way; a root keeps the copies inside the work tree.
	root, err := os.OpenRoot(workTree)
	if err != nil {
		return nil, undo, err
	}
	defer func() { _ = root.Close() }()
	dir := exportDir + "/" + job
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return nil, undo, err
	}
	contents := map[string][]byte{
		dir + "/" + run + ledgerSuffix:   rows,
		exportDir + "/" + attributesFile: []byte(attributes),
	}
	for file, content := range contents {
		_, absent := root.Lstat(file)
		if err := root.WriteFile(file, content, 0o666); err != nil {
			return nil, undo, err
		}
		files = append(files, file)
		if absent != nil {
			created = append(created, file)
		}
	}
	return files, undo, nil
}

// publicLedger returns a ledger as it may be committed: without the rows for each call, with no path of this
// machine's, and only up to the run's end. The rows about the commit itself may hold a hook's output.
func publicLedger(path string) ([]byte, error) {
	rows, _, err := ledger.Read(path)
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		if row.Type == ledger.Call || row.Type == ledger.Result {
			continue
		}
		if filepath.IsAbs(row.Path) {
			row.Path = elsewhere
			row.PathBytes = nil
		}
		row.Scope = slices.DeleteFunc(row.Scope, filepath.IsAbs)
		for i, warning := range row.Warnings {
			row.Warnings[i] = withoutLocalPaths(warning)
		}
		if err := encoder.Encode(row); err != nil {
			return nil, err
		}
		if row.Type == ledger.End {
			break
		}
	}
	return lines.Bytes(), err
}

// absolutePath matches one in double quotes, in single quotes, or after a space, which its group holds.
const absolutePath = `"(?:/|[A-Z]:\\)(?:[^"\\]|\\.)*"|'(?:/|[A-Z]:[\\/])[^']*'|(^|\s)(?:/|[A-Z]:\\)\S+`

func withoutLocalPaths(text string) string {
	return regexp.MustCompile(absolutePath).ReplaceAllString(text, "${1}"+elsewhere)
}

// isExport reports whether a changed file is one that exportLedger wrote, for another run that ended meanwhile.
func (l *Live) isExport(path string) bool {
	name, inside := strings.CutPrefix(path, exportDir+"/")
	if !inside {
		return false
	}
	copied, err := os.ReadFile(filepath.Join(l.Place.Root, path))
	if err != nil {
		return false
	}
	if name == attributesFile && string(copied) == attributes {
		return true
	}
	job, file, _ := strings.Cut(name, "/")
	original, _ := publicLedger(l.w.path(job, runsDir, file))
	return bytes.Contains(copied, []byte(`"type":"end"`)) && bytes.Equal(original, copied)
}
