package gemini

import "testing"

func TestAPathThatTheClientWouldExpandIsFound(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", t.TempDir())
	t.Setenv("Apps", "")
	for binary, want := range map[string]int{"/opt/$Apps/guard": 1, "/opt/${Apps}/guard": 1, "/opt/$AppsToo/$/guard": 0} {
		if _, err := commandHooks.Install(binary); err != nil {
			t.Fatal(err)
		}
		if found := checkSettings(); len(found) != want {
			t.Errorf("%s: got %v", binary, found)
		}
	}
}
