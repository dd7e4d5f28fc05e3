package opencodebase

import (
	"strings"
	"testing"
)

func TestNamesAndTasks(t *testing.T) {
	rows := `{"id":"a","directory":"/src/shop","title":"Mend the form"}
{"id":"b","directory":"/src/blog","title":"New session - 2027-01-04T16:06:24.090Z"}
{"id":"agent","directory":"/src/shop","title":"Check the parser (@general subagent)"}`
	names := readNames(strings.NewReader(rows), func(id string) bool { return id != "agent" })
	if len(names) != 2 || names[0].Folder != "/src/shop" || names[0].Title != "Mend the form" || names[1].Title != "" {
		t.Fatalf("got %+v", names)
	}
	if tasks := names[0].Tasks(func(id string) bool { return id == "agent" }); len(tasks) != 1 || tasks["agent"] != "Check the parser" {
		t.Errorf("got %q", tasks)
	}
}
