// Mpicc is the compiler wrapper. It is installed as mpicc, mpicxx, mpifort, mpicc_abi and so on,
// and runs the compiler for that language with the flags that find Dunlin.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"dunlin/tools/swap"
)

func main() {
	name := filepath.Base(os.Args[0])
	if err := run(name, os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func run(name string, args []string) error {
	prefix, err := swap.Prefix()
	if err != nil {
		return err
	}
	lang := languageOf(name)
	req := parseRequest(lang, args)
	compiler := lang.compiler(req, os.Getenv)

	path, lookErr := exec.LookPath(compiler[0])
	if errors.Is(lookErr, exec.ErrDot) {
		lookErr = nil // the user's PATH means what it means to the shell
	}
	if i := slices.IndexFunc(compiler, isThisProgram); i >= 0 {
		return fmt.Errorf("%s is this wrapper: set %s to a real compiler", compiler[i], lang.variables[0])
	}
	f := flagsFor(name, prefix)
	if lang.fortran {
		if err := f.addFortranFlags(compiler, prefix, req.needsModules()); err != nil {
			// Not fatal: a program that includes mpif.h needs no module.
			fmt.Fprintf(os.Stderr, "%s: warning: 'use mpi' may not work: %v\n", name, err)
		}
		if err := f.checkKinds(name, req, compiler, prefix); err != nil {
			return err
		}
	} else if slices.ContainsFunc(req.words(compiler), packsStructs.MatchString) {
		f.options = append(f.options, "-DDUNLIN_PACKED_STRUCTS")
	}

	if req.query != noQuery {
		answer, err := req.answer(name, compiler, f)
		if err == nil {
			_, err = fmt.Println(answer)
		}
		return err
	}
	if lookErr != nil {
		return fmt.Errorf("cannot find the compiler %s: install it, or set %s", compiler[0], lang.variables[0])
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, req.command(compiler, f), os.Environ()))
}

// isThisProgram reports whether a command's name leads to this wrapper, under any of its names.
func isThisProgram(command string) bool {
	path, _ := exec.LookPath(command)
	self, _ := os.Executable()
	first, errA := os.Stat(path)
	second, errB := os.Stat(self)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
