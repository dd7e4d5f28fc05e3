//go:build unix

package tree

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkChecks times the start and end checks together on 50,000 files of 80 MB in all.
func BenchmarkChecks(b *testing.B) {
	f := newFixture(b, "")
	for i := range 50_000 {
		path := fmt.Sprintf("%s/files/%d/%d/file-%d.txt", f.root, i/1000, i/25, i)
		must(b, os.MkdirAll(filepath.Dir(path), 0o755))
		must(b, os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("%15d\n", i), 100)), 0o644))
	}
	b.Run("baseline-hash-once", func(b *testing.B) {
		for b.Loop() {
			must(b, filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(path)
				sha256.Sum256(data)
				return err
			}))
		}
	})
	for _, c := range []struct{ name, setup string }{
		{"no-repository", "put edited"},
		{"ignored", "git init -q; put .gitignore files/; git add -A; git commit -qm x --allow-empty"},
		{"tracked", "rm -f .gitignore; git add -A; git commit -qm x --allow-empty"},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := fixture{b, f.top, f.root}
			f.sh(c.setup + "; sleep 2")
			place := f.place("")
			for run := 0; b.Loop(); run++ {
				snapshot, err := Take(place, nil)
				must(b, err)
				_, err = snapshot.Copy(f.top+"/copies", true)
				must(b, err)
				must(b, snapshot.Save(f.top+"/snapshot"))
				must(b, os.WriteFile(f.root+"/edited", fmt.Append(nil, c.name, run), 0o644))
				equal(b, "changes", len(f.compare(snapshot, nil).Changes), 1)
			}
		})
	}
}
