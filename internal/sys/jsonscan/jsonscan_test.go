package jsonscan

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// The scanner must find in any valid object what encoding/json finds, and must see that each prefix is cut short.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":1,"b":[1,{"c":"]"}],"d":null}`, ` { "a" : "x\\" , "b" : "\"\\\"" } `, `{"long key of over sixteen bytes":"é\u00e9\n"}`, `[1]`, `{"a":}`, `{"a"`, `{,}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, got := New(data), map[string][]byte{}
		for key := range s.Fields() {
			got[Unescape(key)] = s.Raw()
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil || want == nil || !utf8.Valid(data) {
			return
		}
		if s.Fault || !s.Ended() || len(got) != len(want) {
			t.Fatalf("%+v: %q", s, got)
		}
		for key, value := range want {
			if !bytes.Equal(got[key], value) {
				t.Errorf("%q: got %s, want %s", key, got[key], value)
			}
		}
		for whole := bytes.TrimSpace(data); len(whole) > 1; whole = whole[:len(whole)-1] {
			cut := New(whole[:len(whole)-1])
			for range cut.Fields() {
				cut.Raw()
			}
			if !cut.Fault || !cut.Ended() {
				t.Errorf("%s is not seen to be cut short", whole[:len(whole)-1])
			}
		}
	})
}

func TestCount(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "12.0": 12, "1e3": 1000, `"7"`: 7, "null": 0, "-1": -1, "NaN": -1, `"n/a"`: -1, "99999999999999999999999": -1} {
		s := New([]byte(text))
		if got := s.Count(); s.Fault != (want < 0) || !s.Fault && got != want {
			t.Errorf("%s: %d, fault %v", text, got, s.Fault)
		}
	}
}
