package main

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	stopsBeforeLinking = []string{"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"}
	// The word after one of these is its value, however much it looks like a flag or a source file.
	takesValue = []string{
		"-o", "-x", "-I", "-L", "-D", "-U", "-J", "-MF", "-MT", "-MQ", "-include", "-isystem",
		"-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang",
	}
)

// A request is the wrapper's command line, sorted out.
type request struct {
	args     []string // for the compiler
	compiler string   // from -cc= and the like
	show     bool
	noLink   bool
	hasInput bool
}

func parseRequest(lang language, args []string) request {
	var r request
	isValue := false
	for _, arg := range args {
		flag, value, hasValue := strings.Cut(arg, "=")
		switch {
		case isValue:
		case arg == "-show":
			r.show = true
			continue
		case hasValue && slices.Contains(lang.flags, flag):
			r.compiler = value
			continue
		case slices.Contains(stopsBeforeLinking, arg):
			r.noLink = true
		case isInput(arg):
			r.hasInput = true
		}
		r.args = append(r.args, arg)
		isValue = !isValue && slices.Contains(takesValue, arg)
	}
	return r
}

func isInput(arg string) bool {
	return !strings.HasPrefix(arg, "-") || arg == "-" || strings.HasPrefix(arg, "-l") ||
		strings.HasPrefix(arg, "-Wl,") || arg == "-Xlinker"
}

// command returns the compiler's command line for the tree installed at prefix. Dunlin's folders
// come before the user's, which may hold another MPI.
func (r request) command(compiler []string, prefix string) []string {
	include, lib := []string{"-I" + filepath.Join(prefix, "include")}, filepath.Join(prefix, "lib")
	// Without an input, as in "mpicc -v", a library would make the compiler try to link.
	if r.noLink || !r.hasInput && !r.show {
		return slices.Concat(compiler, include, r.args)
	}
	runPath := []string{"-Wl,-rpath," + lib}
	if strings.Contains(lib, ",") {
		runPath = []string{"-Xlinker", "-rpath", "-Xlinker", lib}
	}
	return slices.Concat(compiler, include, []string{"-L" + lib}, runPath, r.args, []string{"-lmpi"})
}

// shellLine quotes a command so that a shell reads back the same words.
func shellLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		if word == "" || strings.ContainsAny(word, " \t\n\"'\\$`!*?[]{}()<>|&;#~") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}
