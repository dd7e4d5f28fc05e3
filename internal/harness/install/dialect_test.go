package install

import "testing"

func TestWhatEachDialectRejects(t *testing.T) {
	const comment = "a comment"
	for text, want := range map[string]string{
		"{\"a\": [1]\r\n}": "", bom + "{}": "a byte order mark", `{"a": {"b": 1,}}`: "a comma before a }",
		`{"a": [1, ]}`: "a comma before a ]", "{\"a\": 1 // mine\n}": comment,
	} {
		file, err := hooksAt("").parse(text)
		must(t, err)
		if got := Standard.rejects(file); got != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
		if got := Commented.rejects(file); (got == "") != (want == "" || want == comment) {
			t.Errorf("with comments allowed, %q has %q", text, got)
		}
		if got := Lenient.rejects(file); got != "" {
			t.Errorf("with everything allowed, %q has %q", text, got)
		}
	}
}
