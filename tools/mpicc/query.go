package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A query is a flag that asks what the wrapper would do, in one of its spellings.
type query string

const (
	noQuery            query = ""
	showCommand        query = "-show"
	showCompileCommand query = "-compile-info"
	showCompileFlags   query = "-showme:compile"
	showLinkFlags      query = "-showme:link"
	showIncludeDirs    query = "-showme:incdirs"
	showLibraryDirs    query = "-showme:libdirs"
	showLibraries      query = "-showme:libs"
	showCompiler       query = "-showme:command"
	showVersion        query = "-showme:version"
	showHelp           query = "-showme:help"
)

const queryList = "-show, -compile-info, -link-info, and -showme: with compile, link, incdirs, libdirs, libs, command or version"

// queryOf takes MPICH's and Intel MPI's spellings, and Open MPI's with one dash or two.
func queryOf(arg string) query {
	switch arg {
	case "-show", "--show", "-showme", "--showme", "-link-info", "-link_info":
		return showCommand
	case "-compile-info", "-compile_info":
		return showCompileCommand
	case "-show-compile-info":
		return showCompileFlags
	case "-show-link-info":
		return showLinkFlags
	}
	if flag, topic, ok := strings.Cut(arg, ":"); ok && (flag == "-showme" || flag == "--showme") {
		return query("-showme:" + topic)
	}
	return noQuery
}

func (r request) wantsFlagsOnly() bool {
	return r.query == showCompileFlags || r.query == showIncludeDirs
}

func (r request) needsModules() bool {
	return r.hasInput || r.wantsFlagsOnly() || slices.Contains([]query{showCommand, showCompileCommand}, r.query)
}

func (r request) answer(wrapper string, compiler []string, f flags) (string, error) {
	switch r.query {
	case showCommand, showCompileCommand:
		return shellLine(r.command(compiler, f)), nil
	case showCompileFlags:
		return shellLine(f.compile()), nil
	case showLinkFlags:
		return shellLine(f.link()), nil
	case showIncludeDirs:
		return shellLine(f.includeDirs), nil
	case showLibraryDirs:
		return shellLine([]string{f.libraryDir}), nil
	case showLibraries:
		return f.library, nil
	case showCompiler:
		return shellLine(compiler), nil
	case showVersion:
		return versionLine(wrapper), nil
	case showHelp:
		return "The queries are " + queryList + ".", nil
	default:
		return "", fmt.Errorf("there is no %s: the queries are %s", r.query, queryList)
	}
}

var flagBeforePath = regexp.MustCompile(`^(-I|-L|-Wl,)?`)

// shellLine quotes a command so that a shell reads back the same words. Where it can, it writes
// -I"a b", the only quoting that CMake's FindMPI reads.
func shellLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		switch {
		case strings.ContainsAny(word, "\"\\$`!"):
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		case word == "" || strings.ContainsAny(word, " \t\n'*?[]{}()<>|&;#~"):
			flag := flagBeforePath.FindString(word)
			word = flag + `"` + word[len(flag):] + `"`
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}
