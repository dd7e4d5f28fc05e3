package shell

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestEffects(t *testing.T) {
	for command, want := range map[string]string{
		`ls -l | grep x 2>&1 >/dev/null`:              "",
		`echo "a > b" '>c' # > d`:                     "",
		`echo hi > a.txt; echo more >>"b c" 2>err`:    "write a.txt, write b c, write err",
		`cd lib && echo x > b; (cd sub; touch c); >d`: "write lib/b, write lib/sub/c, write lib/d",
		`cd "$DIR" && touch a /etc/b ~/c`:             "write /etc/b, write ~/c",
		`echo x > "$F"; touch {a,b}`:                  "",
		"cat <<END > out\necho > no\nEND":             "write out",
		`sudo -n env A=1 tee -a log`:                  "write log",
		`bash -lc 'cd x && rm -rf -- -y z'`:           "remove x/-y, remove x/z",
		`sed -i 's/a/b/' f; sed -Ei -e x g; sed p h`:  "write f, write g",
		`sed -i '' 's/a/b/' f; perl -pi -e 's/a//' g`: "write f, write g",
		`mv a b dir/; cp -r x/y z; ln -s ../t link`:   "remove a, remove b, put a at dir/, put b at dir/, put y at z, put t at link",
		`git rm -q old; git mv a b; git status; git`:  "remove old, remove a, put a at b",
		`chmod +x run; dd if=a of=b; truncate -s 0 c`: "write run, write b, write c",
		`echo $(date > stamp); curl -o page URL`:      "write stamp, write page",
		`if a; then cd lib; touch b; fi; touch c`:     "write lib/b",
		`cd x | cat; touch a; cd y & touch b`:         "write a, write b",
		`cat | cd x; touch a`:                         "",
		`builtin cd x; touch a; cd d*; touch b`:       "write x/a",
		`cd a/b; cd ..; touch c ../d; cd ..; touch e`: "write a/c, write a/../d, write e",
		`cd -P a; cd ..; touch b`:                     "write a/../b",
		`cd ~/..; touch a; cd /b/..; touch c`:         "write ~/../a, write /c",
		`cp *.md docs; cp a d*`:                       "",
		`echo 'unclosed > a`:                          "",
	} {
		e := Analyze(command)
		var got []string
		for _, name := range e.Writes {
			got = append(got, "write "+name)
		}
		for _, name := range e.Removes {
			got = append(got, "remove "+name)
		}
		for _, put := range e.Puts {
			got = append(got, fmt.Sprintf("put %s at %s", put.Name, put.To))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\n got %q\nwant %q", command, strings.Join(got, ", "), want)
		}
	}
}

func TestCommentsAreLeftOut(t *testing.T) {
	if a, b := Analyze("make # attempt 1"), Analyze("# again\nmake"); a.Command != b.Command {
		t.Errorf("%q and %q", a.Command, b.Command)
	}
	if a, b := Analyze("echo '#1'"), Analyze("echo '#2'"); a.Command == b.Command {
		t.Error("quoted text was taken for a comment")
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, seed := range []string{"cd", "cp", "git", "sed -i", "env ''", "sh -c", "mv a", "> ''", "chmod", strings.Repeat("(", 5000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, name := range Analyze(command).Writes {
			if name == "" || name == unknown {
				t.Errorf("a write to %q", name)
			}
		}
	})
}

func TestRunsOn(t *testing.T) {
	for command, want := range map[string]bool{
		"cat >a.go <<END\nx\nEND\ngo test": true, "sed -i s/a/b/ f && make": true,
		"echo x >f": false, "cd d && mv a b": false, "echo x | tee f": false, "go test >log": false,
	} {
		if got := Analyze(command).RunsOn; got != want {
			t.Errorf("%q: got %t", command, got)
		}
	}
}

func TestLongChainOfFoldersIsFollowedToItsEnd(t *testing.T) {
	writes := Analyze(strings.Repeat("cd d && touch a && cd ..\n", 3500)).Writes
	if !slices.Equal(writes, slices.Repeat([]string{"d/a"}, 3500)) {
		t.Errorf("%d writes, of which the last is %.80q", len(writes), writes[len(writes)-1])
	}
}

// memoryFor returns the bytes that an analysis allocates, its stack included.
func memoryFor(command string) uint64 {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	used := make(chan uint64)
	go func() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Analyze(command)
		runtime.ReadMemStats(&after)
		used <- after.TotalAlloc + after.StackInuse - before.TotalAlloc - min(before.StackInuse, after.StackInuse)
	}()
	return <-used
}

func TestMemoryIsLinearInTheSize(t *testing.T) {
	const size, mostForEachByte = 200_000, 400
	longFolder := "cd " + strings.Repeat("d", 4000) + "\n"
	// Each command is a start, a repeated opening, a middle and a repeated closing.
	for _, parts := range [][4]string{
		{"", "cd d && touch a && cd ..\n"},
		{"", "cd -P d && touch a && cd ..\n"},
		{longFolder + "touch ", "a "},
		{longFolder, "cd a; cd ..\n"},
		{"cp ", "a ", "", "d"},
		{"", "("},
		{"", "$("},
		{"#\n", "{\n", "a", "\n}"},
		{"#\n", "if a; then\n", "a", "\nfi"},
		{"#\n", "cat <<-E\n\t$(", "a", "\n)\nE\n"},
	} {
		n := size / len(parts[1]+parts[3])
		command := parts[0] + strings.Repeat(parts[1], n) + parts[2] + strings.Repeat(parts[3], n)
		if used := memoryFor(command); used > size*mostForEachByte {
			t.Errorf("%q takes %d MB", parts[1], used>>20)
		}
	}
}

func TestDeepScriptKeepsItsEffectsAndIsNotIndented(t *testing.T) {
	command := "#\n" + strings.Repeat("{\n", 200) + strings.Repeat("touch a\n", 1000) + strings.Repeat("}\n", 200)
	if e := Analyze(command); len(e.Writes) != 1000 || e.Command != command {
		t.Errorf("%d writes, and %d bytes in place of %d", len(e.Writes), len(e.Command), len(command))
	}
}
