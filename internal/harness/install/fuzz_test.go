package install

import (
	"testing"

	"agent-guard/internal/testkit/mangle"
)

func FuzzInstall(f *testing.F) {
	const commented = "{\n  // mine\n  \"model\": \"x\",\n" +
		"  \"hooks\": {\"After\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}]}\n}\n"
	mangle.Seed(f, commented, `{"hooks":{"Other":[]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		h := hooksIn(t, text)
		_, err := h.Install(binary)
		installed, _ := h.read()
		if err != nil && installed != text {
			t.Errorf("%q was refused, yet changed to %q", text, installed)
		}
		changed, again := h.Install(binary)
		if changed || (again == nil) != (err == nil) {
			t.Errorf("%q became %q, with the errors %v and %v", text, installed, err, again)
		}
	})
}
