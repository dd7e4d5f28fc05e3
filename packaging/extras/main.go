// Command extras writes the man page and the shell completions into a folder.
// It is a program of its own so that the shipped binary does not link a Markdown renderer.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	docs "github.com/urfave/cli-docs/v3"
	urfave "github.com/urfave/cli/v3"

	"agent-guard/internal/cli"
)

// The # before each command puts its heading one level below COMMANDS.
const manTemplate = `% AGENT-GUARD 1

# NAME

{{ .Command.Name }} - {{ .Command.Usage }}

# SYNOPSIS

**{{ .Command.Name }}** *command* [*options*] [*arguments*]

**{{ .Command.Name }}** **--help** | **--version**

# COMMANDS
{{ range .Commands }}
#{{ . }}{{ end }}
# SEE ALSO

The manual, in */usr/share/doc/agent-guard/docs* or in the *docs* folder of the archive.
`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: extras FOLDER")
	}
	if err := writeAll(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := writeManPage(filepath.Join(dir, "agent-guard.1.gz")); err != nil {
		return err
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		if err := writeCompletion(filepath.Join(dir, "agent-guard."+shell), shell); err != nil {
			return err
		}
	}
	return nil
}

func writeManPage(path string) error {
	tree := cli.Tree()
	spellOut(tree.Commands, "")
	docs.MarkdownDocTemplate = manTemplate
	page, err := docs.ToManWithSection(tree, 1)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(strings.ReplaceAll(page, " (default: false)", ""))); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// spellOut moves what the renderer leaves out (parents, arguments, descriptions) into the fields that it prints.
func spellOut(commands []*urfave.Command, parents string) {
	for _, c := range commands {
		spellOut(c.Commands, parents+c.Name+" ")
		c.Name = strings.TrimSpace(parents + c.Name + " " + c.ArgsUsage)
		c.Usage = strings.TrimSpace(c.Usage + "\n\n" + c.Description)
	}
}

func writeCompletion(path, shell string) error {
	var script bytes.Buffer
	tree := cli.Tree()
	tree.Writer = &script
	if err := tree.Run(context.Background(), []string{tree.Name, "completion", shell}); err != nil {
		return err
	}
	return os.WriteFile(path, script.Bytes(), 0o644)
}
