package proc

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exec replaces this process with a program, and so returns only an error.
func Exec(path string, args, env []string) error {
	return execute(path, args, func(path string, args []string) error { return syscall.Exec(path, args, env) })
}

// execute runs a program by some form of execve, and treats its failures as a shell would.
func execute(path string, args []string, execve func(path string, args []string) error) error {
	err := execve(path, args)
	if errors.Is(err, unix.ENOEXEC) && isText(path) {
		// A script without "#!", which execvp would also hand to the shell.
		err = execve("/bin/sh", slices.Concat([]string{"sh", path}, args[1:]))
	}
	if errors.Is(err, unix.ENOENT) && isRegular(path) {
		err = fmt.Errorf("its interpreter is missing (check the #! line, and for DOS line endings): %w", err)
	}
	return err
}
