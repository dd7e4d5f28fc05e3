package harness

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

const versionTimeout = 10 * time.Second

// Version is a client's major, minor and patch numbers.
type Version [3]int

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// OlderVersion returns the version of the program at this path, and whether it is older than the given one. A program
// that is missing, or whose `--version` does not begin with one, is not judged.
func OlderVersion(ctx context.Context, client string, oldest Version) (v Version, isOlder bool) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	output, _ := exec.CommandContext(ctx, client, "--version").Output()
	_, err := fmt.Sscanf(string(output), "%d.%d.%d", &v[0], &v[1], &v[2])
	return v, err == nil && slices.Compare(v[:], oldest[:]) < 0
}
