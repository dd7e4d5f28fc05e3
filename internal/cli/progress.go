package cli

import (
	"fmt"
	"os"
)

// progress is a line on standard error that a terminal rewrites in place. Elsewhere only its last state is printed.
type progress struct {
	// rewind clears the line on a terminal, and is empty elsewhere.
	rewind string
}

func newProgress() progress {
	if newPage(os.Stderr).terminal {
		return progress{rewind: "\r\x1b[K"}
	}
	return progress{}
}

func (p progress) update(line string) {
	if p.rewind != "" {
		fmt.Fprint(os.Stderr, p.rewind+line)
	}
}

func (p progress) finish(line string) { fmt.Fprintln(os.Stderr, p.rewind+line) }
