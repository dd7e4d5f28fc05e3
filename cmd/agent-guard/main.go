// Command agent-guard stops a coding agent's runaway spend before it happens.
package main

import (
	"os"

	"agent-guard/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
