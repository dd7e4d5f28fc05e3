package notify

import "os/exec"

// cancelAsGroup does nothing: Windows has no process groups that could be ended as one.
func cancelAsGroup(*exec.Cmd) {}
