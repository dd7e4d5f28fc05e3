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
		if option == long || option[1] != '-' && strings.IndexByte(option, short) > 0 {
			return true
		}
	}
	return false
}

func (a arguments) value(names ...string) string {
	for _, name := range names {
		if value := a.options[name]; value != "" {
			return value
		}
	}
	return ""
}

func rest(words []string) []string { return words[min(1, len(words)):] }

func (w *walker) call(words []string) {
	if len(words) == 0 {
		return
	}
	switch name, args := path.Base(words[0]), words[1:]; name {
	case "cd", "pushd", "popd":
		to := append(split(args).operands, unknown)[0]
		if w.dir = w.locate(to); to == "-" {
			w.dir = unknown
		}
	case "sudo", "env", "command", "exec", "nohup", "nice", "timeout":
		// Skip the wrapper's options, variables and numbers.
		if i := slices.IndexFunc(args, func(a string) bool {
			return a != "" && !strings.ContainsAny(a[:1], "-0123456789") && !strings.Contains(a, "=")
		}); i >= 0 {
			w.call(args[i:])
		}
	case "sh", "bash", "dash", "zsh":
		if a := split(args, "-o"); a.has('c', "") && len(a.operands) > 0 && w.depth < nestingLimit {
			if file := parse(a.operands[0]); file != nil {
				(&walker{w.Effects, w.dir, w.depth + 1}).walk(file)
			}
		}
	case "git":
		w.git(args)
	default:
		w.utility(name, args)
	}
}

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
		a := split(slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "" }), "-e", "-f", "-M")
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

func (w *walker) put(a arguments, moves bool) {
	to, sources := a.value("-t", "--target-directory"), a.operands
	if n := len(sources); to == "" && n > 1 {
		to, sources = sources[n-1], sources[:n-1]
	}
	if moves {
		w.add(&w.Removes, sources...)
	}
	for _, source := range sources {
		if to := w.locate(to); to != unknown && source != unknown && !strings.HasPrefix(to, "/dev/") {
			w.Puts = append(w.Puts, Put{to, path.Base(source)})
		}
	}
}

func (w *walker) git(args []string) {
	switch a := split(rest(args)); append(args, "")[0] {
	case "rm":
		w.add(&w.Removes, a.operands...)
	case "mv":
		w.put(a, true)
	}
}
