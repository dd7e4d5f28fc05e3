//go:build unix

package tree

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// Whatever a person has left uncommitted, and whatever a run then does to it, a restore gives it back.
func TestRestoreGivesBackAnyWork(t *testing.T) {
	paths := []string{"src/a", "lib/b", "new", "deep/er/new", ".env", "node_modules/x", `"$(printf 'odd \n*')"`}
	edits := []string{
		"put %[1]s mine%[2]d", "put %[1]s mine%[2]d; chmod 700 %[1]s", "put %[1]s; rm %[1]s; ln -s to%[2]d %[1]s",
		"put %[1]s staged%[2]d; git --literal-pathspecs add -f %[1]s; put %[1]s mine%[2]d",
	}
	harms := []string{"git reset -q --hard; git clean -qdfx", "git stash -qa; git stash clear", "git rm -qrf .; git clean -qdfx"}
	random := rand.New(rand.NewPCG(1, 5))
	for round := range 12 {
		var work, look strings.Builder
		for _, i := range random.Perm(len(paths))[:3] {
			edit := edits[random.IntN(len(edits))]
			fmt.Fprintf(&work, edit+"\n", paths[i], round)
			fmt.Fprintf(&look, "ls -l %[1]s | cut -c-10; readlink %[1]s || cat %[1]s\n", paths[i])
			// The index is the person's work only where they staged something.
			if strings.Contains(edit, "staged") {
				fmt.Fprintf(&look, "git --literal-pathspecs cat-file blob :%s\n", paths[i])
			}
		}
		f := newFixture(t, seed+work.String())
		before := f.sh(look.String())
		snapshot := f.take("", nil)
		harm := harms[round%len(harms)]
		f.sh(harm + "; git reflog expire --expire=all --all; git gc -q --prune=now")
		kept := filepath.Join(f.top, "kept")
		uncopied, err := snapshot.Keep(kept, f.compare(snapshot, nil))
		must(t, err)
		equal(t, "files without a copy", len(uncopied), 0)
		_, err = Restore(kept, f.place(""), nil)
		must(t, err)
		equal(t, work.String()+harm, f.sh(look.String()), before)
	}
}

func TestCopiesAreBounded(t *testing.T) {
	f := newFixture(t, seed+"put lib/b mine; dd if=/dev/null of=large bs=1 seek=70000000; mkdir many; cd many; seq 5000 | xargs touch")
	snapshot, err := Take(f.place(""), nil)
	must(t, err)
	skipped, err := snapshot.Copy(filepath.Join(f.top, "copies"), true)
	must(t, err)
	equal(t, "skipped", len(skipped), 2)
	f.sh("rm large lib/b")
	uncopied, err := snapshot.Keep(filepath.Join(f.top, "kept"), f.compare(snapshot, nil))
	must(t, err)
	equal(t, "lost without a copy", strings.Join(uncopied, " "), "large")
}
