package main

import (
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A gfortran is one release of that compiler.
type gfortran struct {
	command []string
	banner  string // the first line of --version
	major   int
}

var gfortranBanner = regexp.MustCompile(`(?m)^GNU Fortran (?:\(.*?\) )?(\d+)\..*$`)

// asGfortran asks the compiler for its version, since its name may be f95 or a site's script.
func asGfortran(compiler []string) (g gfortran, ok bool) {
	// The user's flags stay out: -fdefault-integer-8 would give modules that misdescribe the library.
	g.command = compiler
	if i := slices.IndexFunc(compiler[1:], func(word string) bool { return strings.HasPrefix(word, "-") }); i >= 0 {
		g.command = compiler[:1+i]
	}
	out, _ := g.cmd("--version").Output() // one that does not run is reported when it is needed
	match := gfortranBanner.FindStringSubmatch(string(out))
	if match == nil {
		return g, false
	}
	g.banner = match[0]
	g.major, _ = strconv.Atoi(match[1])
	return g, true
}

func (g gfortran) cmd(args ...string) *exec.Cmd {
	cmd := exec.Command(g.command[0], slices.Concat(g.command[1:], args)...)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil
	}
	return cmd
}

// addFortranFlags adds what this Fortran compiler needs.
func (f *flags) addFortranFlags(compiler []string, prefix string, needsModules bool) error {
	g, ok := asGfortran(compiler)
	if !ok {
		return nil
	}
	// From 10 on, gfortran refuses a file that passes buffers of different types to one routine, as
	// most programs that use mpif.h do. Earlier versions refuse the flag that allows it.
	if g.major >= 10 {
		f.options = append(f.options, "-fallow-argument-mismatch")
	}
	if !needsModules {
		return nil
	}
	dirs, err := g.ownModules(prefix)
	f.includeDirs = append(dirs, f.includeDirs...)
	return err
}
