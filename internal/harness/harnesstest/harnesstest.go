// Package harnesstest tests a harness's adapter without its client. It plays scripts against the whole program,
// in a scratch home. `make record` writes most of them from drills in the real clients.
//
// A script is a testscript with three more commands:
//
//	play TAPE       acts as one process of the client, and writes the tape with the answers it got to the file played
//	count           writes what usage, replay, status and the journal now say to the file counted
//	restore SAMPLE  puts a sample from testdata/formats into the home
//
// A tape has one step a line:
//
//	client NAME ARGS...  the name and the arguments of the client's process; always the first line
//	env NAME=VALUE       a variable that the client gives the guard
//	terminal             from here on, the client runs at a terminal
//	at TIME              this moment of the recording is now, and the times in later steps are moved to match
//	file PATH            the transcript to which lines are added
//	+ LINE               a line of that transcript
//	write PATH TEXT      a whole file
//	hook ARGS... JSON    runs `agent-guard hook ARGS...` on a payload
//	queue ARGS... JSON   the same, for a hook that must wait for an agent's slot
//	await                takes the answer of the hook that has waited longest
//	bridge NAME          starts `agent-guard bridge NAME`
//	send JSON            gives the bridge an event
//	status               what `agent-guard status` says
//	sessions             only what that says of the sessions
//	interrupted          the guard has sent the client an interrupt
//	< ANSWER             what the step before printed; a hook that allows prints nothing
//
// In a tape, /sandbox stands for the folder that holds the home. After a change of wording, `go test -update`
// rewrites the answers. With `-released BINARY -upgrade-after N`, a script shows an upgrade in mid-session.
package harnesstest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"agent-guard/internal/cli"
)

var (
	update   = flag.Bool("update", false, "rewrite the answers in the scripts")
	released = flag.String("released", "", "the full path of an earlier binary, which answers a script's first hooks")
	upgrade  = flag.Int("upgrade-after", 5, "how many hooks the earlier binary answers")
)

// These variables tell the stand-in for the client what to do.
const (
	tapeVariable     = "HARNESSTEST_TAPE"
	releasedVariable = "HARNESSTEST_RELEASED"
	upgradeVariable  = "HARNESSTEST_UPGRADE_AFTER"
)

// onlyCount in place of a tape asks for the totals.
const onlyCount = "count"

// Main is the TestMain of a package with scripts. It lets the test binary be the guard and the client as well.
func Main(m *testing.M) {
	tape := os.Getenv(tapeVariable)
	_ = os.Unsetenv(tapeVariable)
	switch tape {
	case "":
		testscript.Main(m, map[string]func(){"agent-guard": func() { os.Exit(cli.Main(os.Args)) }})
	case onlyCount:
		exit(writeTotals())
	default:
		exit(standIn(tape))
	}
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Run plays every script in a folder.
func Run(t *testing.T, dir string) {
	params := Params("")
	params.Dir = dir
	params.UpdateScripts = *update
	testscript.Run(t, params)
}

// Params sets scripts up to test the binary in a folder, or with "" the one that Main provides.
// Their PATH holds only that and $WORK/bin, so that no real client is found.
func Params(binDir string) testscript.Params {
	if binDir == "" {
		binDir = filepath.SplitList(os.Getenv("PATH"))[0]
	}
	return testscript.Params{
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"play": play, "count": count, "restore": restore},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+string(os.PathListSeparator)+binDir)
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GUARD", filepath.Join(binDir, "agent-guard"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv(releasedVariable, *released)
			env.Setenv(upgradeVariable, strconv.Itoa(*upgrade))
			return nil
		},
	}
}

// play runs the test binary under the client's name, since the guard looks at the process that runs its hooks.
func play(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: play TAPE")
	}
	first, _, _ := strings.Cut(ts.ReadFile(args[0]), "\n")
	words := strings.Fields(first)
	if len(words) < 2 || words[0] != "client" {
		ts.Fatalf("%s does not begin with its client", args[0])
	}
	runSelf(ts, ts.MkAbs(args[0]), words[1], words[2:]...)
	ts.Setenv(releasedVariable, "")
}

// count uses a process of its own, which keeps the reports' JSON out of the test's log.
func count(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 0 {
		ts.Fatalf("usage: count")
	}
	runSelf(ts, onlyCount, "counter")
}

func runSelf(ts *testscript.TestScript, tape, name string, args ...string) {
	self, err := os.Executable()
	ts.Check(err)
	link := filepath.Join(ts.Getenv("TMPDIR"), name)
	ts.Check(os.Symlink(self, link))
	defer func() { _ = os.Remove(link) }()
	ts.Setenv(tapeVariable, tape)
	defer ts.Setenv(tapeVariable, "")
	ts.Check(ts.Exec(link, args...))
}
