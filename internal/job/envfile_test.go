package job

import "testing"

func TestValueOfAVariable(t *testing.T) {
	for text, want := range map[string]string{
		"key  # checked": "key", " key": "key", "a#b": "a#b", "#b": "#b", " # none": "", "": "",
		`"a # b"`: "a # b", `'a b' # it's mine`: "a b", `"{"a": 1}"`: `{"a": 1}`, `"open`: `"open`,
	} {
		if got := valueOf(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
