package cli

import "github.com/urfave/cli/v3"

// Tree returns the commands, for the man page and the completions.
func Tree() *cli.Command { return root() }
