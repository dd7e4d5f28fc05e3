package journal

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"agent-guard/internal/guard"
)

// A field that is added to Record must be added to decode.
func TestEveryFieldOfARowIsDecoded(t *testing.T) {
	want := guard.Record{Time: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	for field, value := range reflect.ValueOf(&want).Elem().Fields() {
		switch {
		case field.Tag.Get("json") == "-":
		case value.Kind() == reflect.String:
			value.SetString("é\"" + field.Name)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.CanInt():
			value.SetInt(7)
		case value.CanFloat():
			value.SetFloat(1.5)
		}
	}
	line, _ := json.Marshal(row{version, want})
	if got, ok := decode(line); !ok || got != want {
		t.Errorf("%s reads as %+v", line, got)
	}
	for end := range len(line) {
		if _, ok := decode(line[:end]); ok {
			t.Errorf("%s is taken for a row", line[:end])
		}
	}
}
