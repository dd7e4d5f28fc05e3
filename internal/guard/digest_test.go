package guard_test

import (
	"testing"

	. "agent-guard/internal/guard"
	"agent-guard/internal/guard/fingerprint"
)

func fingerprintOf(text string) uint32 {
	e := Event{Kind: ToolResult, Text: text}
	e.Digest(fingerprint.New(nil), start)
	return e.Fingerprint
}

func TestCosmeticDifferencesAreNotNew(t *testing.T) {
	for _, pair := range [][2]string{
		{"2027-01-04T09:00:00.123Z pending", "2027-01-05T23:59:01.9Z pending"},
		{"[2027-01-04 09:00:00,120] up", "[2027-01-04 09:10:07,001] up"},
		{"Mon Jan  4 09:00:00 UTC 2027", "Mon Jan  4 10:15:42 UTC 2027"},
		{"ok  pkg 0.012s", "ok  pkg 12.5s"},
		{"done in 950ms", "done in 1m2.5s"},
		{"Up 3 minutes", "Up 45 seconds"},
		{"job   9s  running", "job 110s  running"},
		{"took 12µs", "took 7µs"},
		{"Process Group PGID: 15667", "Process Group PGID: 902"},
		{`{"pid":1234}`, `{"pid":99}`},
		{"app[4635]: waiting", "app[77]: waiting"},
		{"running, elapsed 00:40", "running, elapsed 01:05"},
		{"0/100 [00:40<?]", "0/100 [01:41<?]"},
		{`{"elapsedMs":40,"elapsed_seconds":4}`, `{"elapsedMs":900,"elapsed_seconds":9}`},
		{"sleep 5; check", "sleep 7.5; check"},
		{"now 1799053200", "now 1799053260"},
		{"at 1799053200123", "at 1799053260999"},
	} {
		if fingerprintOf(pair[0]) != fingerprintOf(pair[1]) {
			t.Errorf("%q and %q differ", pair[0], pair[1])
		}
	}
}

func TestEveryOtherDigitIsNew(t *testing.T) {
	for _, pair := range [][2]string{
		{"3 of 10 done", "4 of 10 done"},
		{"main.c:12", "main.c:13"},
		{"main.go:12:34: error", "main.go:12:35: error"},
		{"copied 40%", "copied 41%"},
		{"report for 2027-01-04", "report for 2027-01-05"},
		{"downloaded 12M", "downloaded 13M"},
		{"5 messages", "6 messages"},
		{"commit a3s", "commit a4s"},
		{"pod web-5m7xk", "pod web-6m7xk"},
		{"order 4000000001", "order 4000000002"},
		{"ffmpeg -ss 00:01:00 -i a", "ffmpeg -ss 00:02:00 -i a"},
		{"inspect --pid=12", "inspect --pid=13"},
		{"items[1] is", "items[2] is"},
		{"rapid 1", "rapid 2"},
	} {
		if fingerprintOf(pair[0]) == fingerprintOf(pair[1]) {
			t.Errorf("%q and %q are taken for the same", pair[0], pair[1])
		}
	}
}

func TestTheOrderOfArgumentsIsNotNew(t *testing.T) {
	a, b := Event{Kind: ToolGate, Input: []byte(`{"a":1,"b":2}`)}, Event{Kind: ToolGate, Input: []byte(`{"b": 2, "a": 1}`)}
	a.Digest(fingerprint.New(nil), start)
	b.Digest(fingerprint.New(nil), start)
	equal(t, "fingerprint", a.Fingerprint, b.Fingerprint)
}

func FuzzDigest(f *testing.F) {
	for _, seed := range []string{"", "1", "9999-99-99T", "12:34:5", "1m2", "pid 1.", "1 \xc2", `\n12:00:00`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		equal(t, "a timestamp after any text", fingerprintOf(text+"\n- 09:00:00"), fingerprintOf(text+"\n- 10:11:12"))
	})
}
