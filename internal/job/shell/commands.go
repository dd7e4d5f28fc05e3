package shell

import (
	"path"
	"slices"
	"strings"
)

// arguments is a command's words after its name.
type arguments struct {
	// options maps each option to its value, if it takes one.
	options  map[string]string
	operands []string
}

// split sorts words into options and operands. valued is the options that take the next word.
func split(words []string, valued ...string) arguments {
	a := arguments{options: map[string]string{}}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			a.operands = append(a.operands, words[i+1:]...)
			return a
		case slices.Contains(valued, word) && i+1 < len(words):
			i++
			a.options[word] = words[i]
		case len(word) > 1 && word[0] == '-':
			name, value, _ := strings.Cut(word, "=")
			a.options[name] = value
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

// has reports whether one of the options is given, a short one also among others, as in -Ei.
func (a arguments) has(short byte, long string) bool {
	for option := range a.options {
		amongShort := option[1] != '-' && strings.IndexByte(option, short) > 0
		if option == long || amongShort {
			return true
		}
	}
	return false
}

// value returns the value of the first of these options that has one.
func (a arguments) value(names ...string) string {
	for _, name := range names {
		if value := a.options[name]; value != "" {
			return value
		}
	}
	return ""
}

// rest returns all words but the first, if there are any.
func rest(words []string) []string { return words[min(1, len(words)):] }

// call adds the effects of one simple command.
func (w *walker) call(words []string) {
	if len(words) == 0 {
		return
	}
	name := path.Base(words[0])
	args := words[1:]
	switch name {
	case "cd", "pushd", "popd":
		w.changeDir(split(args))
	case "sudo", "env", "builtin", "command", "exec", "nohup", "nice", "timeout":
		if i := slices.IndexFunc(args, isCommandName); i >= 0 {
			w.call(args[i:])
		}
	case "sh", "bash", "dash", "zsh":
		w.nestedShell(split(args, "-o"))
	case "git":
		w.git(args)
	default:
		w.utility(name, args)
	}
}

// isCommandName tells the command that a wrapper such as env runs from the wrapper's options, variables and numbers.
func isCommandName(word string) bool {
	return word != "" && !strings.ContainsAny(word[:1], "-0123456789") && !strings.Contains(word, "=")
}

func (w *walker) changeDir(a arguments) {
	operands := a.operands
	if len(operands) == 0 || operands[0] == "-" || strings.ContainsAny(operands[0], "*?") {
		w.dir = unknown
		return
	}
	w.dir = w.locate(operands[0])
	w.physical = w.physical || a.has('P', "")
	if !w.physical {
		w.dir = logical(w.dir)
	}
}

// logical shortens a folder as `cd` does, for which ".." undoes the name before it, even that of a link.
func logical(dir string) string {
	switch short := path.Clean(dir); {
	case (short[0] == '~') != (dir[0] == '~'):
		return dir
	case short == ".":
		return ""
	default:
		return short
	}
}

// nestedShell adds the effects of the script in `sh -c SCRIPT`.
func (w *walker) nestedShell(a arguments) {
	if !a.has('c', "") || len(a.operands) == 0 || w.depth >= nestingLimit {
		return
	}
	if file := parse(a.operands[0]); file != nil {
		inner := *w
		inner.depth++
		inner.walk(file)
	}
}

// utility adds the effects of a common program that writes or removes files.
func (w *walker) utility(name string, args []string) {
	switch name {
	case "rm", "unlink":
		w.add(&w.Removes, split(args).operands...)
	case "tee":
		w.add(&w.Writes, split(args).operands...)
	case "touch", "truncate":
		w.add(&w.Writes, split(args, "-d", "-t", "-r", "-s").operands...)
	case "chmod", "chown":
		w.add(&w.Writes, rest(split(args).operands)...)
	case "sed", "perl":
		// Empty words are dropped, for macOS's `sed -i ''`.
		a := split(slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "" }), "-e", "-f", "-M")
		// Without one of these options, the first operand is the script.
		if a.value("-e", "-f", "--expression", "--file") == "" {
			a.operands = rest(a.operands)
		}
		if a.has('i', "--in-place") && (name == "sed" || a.has('p', "")) {
			w.add(&w.Writes, a.operands...)
		}
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				w.add(&w.Writes, file)
			}
		}
	case "curl":
		if file := split(args, "-o", "--output").value("-o", "--output"); file != "-" {
			w.add(&w.Writes, file)
		}
	case "cp", "mv", "ln":
		w.put(split(args, "-t", "-S"), name == "mv")
	}
}

// put adds the effects of cp, mv or ln.
func (w *walker) put(a arguments, moves bool) {
	to := a.value("-t", "--target-directory")
	sources := a.operands
	if n := len(sources); to == "" && n > 1 {
		to = sources[n-1]
		sources = sources[:n-1]
	}
	if moves {
		w.add(&w.Removes, sources...)
	}
	to = w.locate(to)
	if !isKnownFile(to) || strings.ContainsAny(to, "*?") {
		return
	}
	for _, source := range sources {
		if name := path.Base(source); source != unknown && !strings.ContainsAny(name, "*?") {
			w.Puts = append(w.Puts, Put{To: to, Name: name})
			w.RunsOn = false
		}
	}
}

func (w *walker) git(args []string) {
	if len(args) == 0 {
		return
	}
	a := split(args[1:])
	switch args[0] {
	case "rm":
		w.add(&w.Removes, a.operands...)
	case "mv":
		w.put(a, true)
	}
}
