package install

import (
	"cmp"
	"fmt"
	"os/exec"
)

// Install adds the entries after any others, or brings them up to date. It keeps the file's order, comments, line
// ends, other hooks, mode and links, and reports whether the file changed.
func (h *Hooks) Install(binary string) (changed bool, err error) {
	if lacksPowerShell() {
		return false, fmt.Errorf("%s; %s", noPowerShell.Problem, noPowerShell.Fix)
	}
	return h.settings().add(h.adder(binary))
}

// Uninstall removes the entries and whatever was made to hold them, and reports whether the file changed.
func (h *Hooks) Uninstall() (changed bool, err error) {
	return h.settings().takeOut(mark, (*hookFile).removeEntries)
}

// Binary returns the program that the entries call, or "" if the file has none.
func (h *Hooks) Binary() string {
	text, _ := h.read()
	file, err := h.parse(text)
	if err != nil {
		return ""
	}
	for value := range file.root.All() {
		if line := ownCommand(value); line != "" {
			return calledBinary(line)
		}
	}
	return ""
}

// Check returns what is wrong with the entries or their file. arguments is those of the install command that mends it.
func (h *Hooks) Check(arguments string) []Finding {
	return append(h.checkEntries(reinstall(arguments)), h.checkDialect()...)
}

func (h *Hooks) checkEntries(fix string) []Finding {
	binary := h.Binary()
	before, after, err := h.settings().plan(h.adder(binary))
	if err != nil {
		return []Finding{{err.Error(), "mend that file"}}
	}
	if binary == "" {
		return []Finding{{"the guard is not installed in " + h.Path(), fix}}
	}
	if _, err := exec.LookPath(binary); err != nil {
		return []Finding{{"the hooks call " + binary + ", which is missing or cannot be run", fix}}
	}
	if lacksPowerShell() {
		return []Finding{noPowerShell}
	}
	if after != before {
		return []Finding{{"the hooks in " + h.Path() + " are incomplete or from another version", fix}}
	}
	return nil
}

func (h *Hooks) adder(binary string) adder {
	return func(file *hookFile, origin string) error { return file.setEntries(h.entries(binary), origin) }
}

func (h *Hooks) settings() settingsFile {
	return settingsFile{path: h.Path(), key: "hooks", blank: cmp.Or(h.Blank, emptyObject)}
}

func (h *Hooks) read() (string, error) { return h.settings().read() }

func (h *Hooks) parse(text string) (*hookFile, error) { return h.settings().parse(text) }
