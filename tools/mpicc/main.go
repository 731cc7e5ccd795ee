// Mpicc is the compiler wrapper. It is installed as mpicc, mpicxx, mpic++, mpif77, mpif90 and
// mpifort, and runs the compiler for that language with the flags that find Dunlin.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func main() {
	name := filepath.Base(os.Args[0])
	if err := run(name, os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func run(name string, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find the installed tree: %w", err)
	}
	lang := languageOf(name)
	req := parseRequest(lang, args)
	compiler := lang.compiler(req.compiler, os.Getenv)

	path, lookErr := exec.LookPath(compiler[0])
	if errors.Is(lookErr, exec.ErrDot) {
		lookErr = nil // the user's PATH means what it means to the shell
	}
	if sameFile(path, self) {
		return fmt.Errorf("%s is this wrapper: set %s to a real compiler", compiler[0], lang.variables[0])
	}
	if lang.fortran && rejectsMixedArguments(compiler) {
		compiler = append(compiler, "-fallow-argument-mismatch")
	}
	command := req.command(compiler, filepath.Dir(filepath.Dir(self)))

	if req.show {
		_, err := fmt.Println(shellLine(command))
		return err
	}
	if lookErr != nil {
		return fmt.Errorf("cannot find the compiler %s: install it, or set %s", compiler[0], lang.variables[0])
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, command, os.Environ()))
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
