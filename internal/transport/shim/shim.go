// Package shim holds the TypeScript client of the bridge, which every harness's plugin is built on.
//
// A plugin gives the client a Runtime and a Person (src/ports.ts), makes one Client for its process and one Session
// for each of its sessions, and calls Client.beat once a second. The files are installed in the folder of the
// plugin's own sources, so a plugin imports them as "./client" and must not reuse their names.
package shim

import (
	"embed"
	"io/fs"
)

//go:embed src node
var sources embed.FS

// Files holds the client's sources, at its root.
var Files, _ = fs.Sub(sources, "src")

// NodeFiles holds the Runtime for a harness whose plugins can use Node's modules. It is installed beside Files.
var NodeFiles, _ = fs.Sub(sources, "node")
