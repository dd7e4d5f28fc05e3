package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var testListing = Listing{File: "tui.jsonc", Key: "plugin", Item: "./guard.ts"}

func TestAListingLeavesTheUsersFileAsItWas(t *testing.T) {
	for _, own := range []string{
		"", "\n", "{}", emptyObject, `{"plugin":[]}`, `{"plugin": ["mine", ["other", {"a": 1}]]}`,
		bom + "{\r\n  // mine\r\n  \"theme\": \"dark\",\r\n}\r\n",
		"{\n  \"plugin\": [\n    \"mine\", // why\n    // \"./guard.ts\"\n  ],\n}",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, testListing.File)
		if err := os.WriteFile(path, []byte(own), 0o600); err != nil {
			t.Fatal(err)
		}
		if len(testListing.check(dir, "")) != 1 {
			t.Errorf("%q: the missing item was not found", own)
		}
		for _, want := range []bool{true, false} {
			if changed, err := testListing.install(dir); changed != want || err != nil {
				t.Errorf("%q: install gave %v, %v", own, changed, err)
			}
		}
		if findings := testListing.check(dir, ""); findings != nil {
			t.Errorf("%q: %v", own, findings)
		}
		_, _ = testListing.uninstall(dir)
		if left, err := os.ReadFile(path); err != nil || string(left) != own {
			t.Errorf("%q became %q, %v", own, left, err)
		}
	}
}

func TestAListingLeavesAFileThatItCannotEdit(t *testing.T) {
	for own, cause := range map[string]string{"{\n,": "line 2", "[]": "an object", `{"plugin": "mine"}`: "not a list"} {
		dir := t.TempDir()
		path := filepath.Join(dir, testListing.File)
		if err := os.WriteFile(path, []byte(own), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := testListing.install(dir)
		if left, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), cause) || string(left) != own {
			t.Errorf("%q became %q, %v", own, left, err)
		}
	}
}
