// Reading the container's CPU limit, and watching it for changes, would add 0.2 ms to every hook.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Command agent-guard stops a coding agent's runaway spend before it happens.
package main

import (
	"os"

	"agent-guard/internal/cli"
	"agent-guard/internal/sys/serial"
)

func main() {
	if !cli.IsFromHarness(os.Args) {
		serial.End()
	}
	os.Exit(cli.Main(os.Args))
}
