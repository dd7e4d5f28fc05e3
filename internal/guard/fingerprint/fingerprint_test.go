package fingerprint_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"agent-guard/internal/guard/fingerprint"
)

var now = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func of(text string) fingerprint.Pair { return fingerprint.New(nil).Text(text, now) }

func TestAnOutlineIsBlindToNumbersIDsHashesAndTemporaryNames(t *testing.T) {
	for _, pair := range [][2]string{
		{"idle1", "idle22"},
		{"attempt 9 of 100", "attempt 10 of 100"},
		{"load   9 -3 999", "load 110 4 1,024.5"},
		{"main.c:12", "main.c:13"},
		{"commit 3fa9c1e", "commit deadbee"},
		{"commit 1234567", "commit a234567"},
		{"231a611f-d23d-476e-b273-fce3c3d9ae93", "00000001-abcd-4000-ffff-1b2c3d4e5f60"},
		{"req_011CUaB7xKq9", "req_022zz3MnOp"},
		{"pod web-7d4b9c8f6-xkqzp", "pod web-5c6d7e8f9-a2mno"},
		{"/tmp/tmp.XkQzPwhello/out", "/tmp/tmp.a8Kd93LqPz/out"},
		{"/var/folders/T/tmpabode_ef", "/var/folders/T/tmp83kfi2x_"},
		{"token QzXwKpLmRt", "token a8Kd93LqPz"},
		{`{"requestId":"kavomi"}`, `{"requestId":"x81k2p"}`},
		{`one\n3fa9c1e`, `one\nabc1234`},
		{"logs --since 2027-01-04T08:00:00", "logs --since 2027-01-04T08:01:00"},
	} {
		a, b := of(pair[0]), of(pair[1])
		if a.Outline != b.Outline || a.Exact == b.Exact {
			t.Errorf("%q and %q are no drift", pair[0], pair[1])
		}
	}
}

func TestOtherWordsAndFarTimesAreNew(t *testing.T) {
	for _, pair := range [][2]string{
		{"alpha1", "omega2"},
		{"main.c:12 return total;", "main.c:13 free(list);"},
		{"TestParseHeader", "TestParseFooter"},
		{"20240101-add-users.sql", "20240102-add-orders.sql"},
		{"/tmp/work-12/parser.go", "/tmp/work-12/lexer.go"},
		{"/Users/ann/src/v2/ParseHeader.java", "/Users/ann/src/v2/ParseFooter.java"},
		{"valid: yes", "valid: no"},
		{"状態 完了", "状態 失敗"},
		{"at 2020-03-01T10:00:00Z", "at 2020-03-01T10:00:01Z"},
		{"at 2020-03-01 10:00", "at 2020-03-01 10:01"},
		{"at 2026/12/01 10:00:00", "at 2026/12/01 11:00:00"},
		{"until 2031-03-01 10:00:00", "until 2031-03-01 11:00:00"},
		{"backfill --day 2020-03-01", "backfill --day 2020-03-02"},
		{"Sat Jan  4 10:00:00 UTC 2020", "Sat Jan  4 11:00:00 UTC 2020"},
		{"Mar 13 10:00:00 host", "Mar 13 11:00:00 host"},
		{"Sun, 01 Mar 2020 10:00:00 GMT", "Sun, 01 Mar 2020 11:00:00 GMT"},
		{"[01/Mar/2020:10:00:00 +0000]", "[01/Mar/2020:11:00:00 +0000]"},
		{"Mar 1, 2020 9:00:00", "Mar 1, 2020 10:00:00"},
		{"03/01/2020 10:00:00", "03/01/2020 11:00:00"},
	} {
		a, b := of(pair[0]), of(pair[1])
		if a.Outline == b.Outline || a.Exact == b.Exact {
			t.Errorf("%q and %q are not new", pair[0], pair[1])
		}
	}
}

func TestAClockIsCosmeticInAnyFormAndZone(t *testing.T) {
	newYear := time.Date(2026, 12, 31, 23, 0, 0, 0, time.UTC)
	for _, layout := range []string{
		time.RFC3339Nano, time.DateTime, time.UnixDate, time.ANSIC, time.RFC1123, time.Stamp, time.TimeOnly,
		"2006-01-02 15:04", "02/Jan/2006:15:04:05", "01/02/2006 15:04:05", "02/01/2006 15:04:05", "02.01.2006 15:04:05",
	} {
		for _, present := range []time.Time{now, newYear} {
			for _, zone := range []*time.Location{time.FixedZone("HST", -10*3600), time.FixedZone("NZDT", 13*3600)} {
				a := present.In(zone).Format(layout)
				b := present.Add(7 * time.Minute).In(zone).Format(layout)
				if h := fingerprint.New(nil); h.Text(a, present) != h.Text(b, present) {
					t.Errorf("%q and %q differ", a, b)
				}
			}
		}
	}
}

// One id that passes for a word ends a row of drift, so few may.
func TestRandomIDsShareAnOutline(t *testing.T) {
	const hex, base36 = "0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyz"
	const base62 = base36 + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		alphabet string
		size     int
	}{
		{hex, 7}, {hex, 40}, {base36, 12}, {base62, 10}, {base62, 24},
		{base62 + "+/", 24}, {base62 + "+/", 43}, {base62 + "-_", 22},
	} {
		outlines := map[uint32]bool{}
		for range 1000 {
			id := make([]byte, c.size)
			for i := range id {
				id[i] = c.alphabet[random.IntN(len(c.alphabet))]
			}
			outlines[of(fmt.Sprintf("job %s queued", id)).Outline] = true
		}
		if len(outlines) > 20 {
			t.Errorf("1,000 ids of %d in %d signs have %d outlines", c.size, len(c.alphabet), len(outlines))
		}
	}
}

func TestALongOutputIsOutlinedToo(t *testing.T) {
	page := func(counter int, word string) uint32 {
		filler := strings.Repeat("some words\n", 5000)
		return of(fmt.Sprint(filler, "run", counter, " ", word, filler)).Outline
	}
	if page(1, "red") != page(20, "red") || page(1, "red") == page(1, "green") {
		t.Error("the middle of a long output is not compared by its words alone")
	}
}

// A quadratic pass would take minutes over any of these.
func TestTheTimeIsLinearInTheSize(t *testing.T) {
	for _, piece := range []string{
		"1.1s", "1", "1 ", " ", "1.", "a1", "a-", "-", "1-", `\n1`, "10:00:00 ",
		"2020-01-01", "id=", "a1/", "1+", "abcde/", "1s ",
	} {
		text := "1" + strings.Repeat(piece, 250_000) + "1x"
		done := make(chan fingerprint.Pair, 1)
		go func() { done <- of(text) }()
		select {
		case <-done:
		case <-time.After(10 * time.Second):
			t.Fatalf("%q takes over 10 s", piece)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"", `\n`, "2020-01-01T", "Jan  4 10:00:00 UTC 20", "id: -", "tmp."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if of(text+"\n; step 41").Outline != of(text+"\n; step 27").Outline {
			t.Error("a number after the text counts")
		}
	})
}
