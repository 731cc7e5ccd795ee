package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A language says how to choose the compiler for one of the wrapper's names.
type language struct {
	flags     []string // those that name the compiler, as in -cc=clang
	variables []string // those that name the compiler; the first that is set wins
	fallback  string
	fortran   bool
}

var (
	c = language{
		flags: []string{"-cc"}, fallback: "cc",
		variables: []string{"DUNLIN_CC", "MPICH_CC", "I_MPI_CC", "OMPI_CC"},
	}
	cxx = language{
		flags: []string{"-cxx"}, fallback: "c++",
		variables: []string{"DUNLIN_CXX", "MPICH_CXX", "I_MPI_CXX", "OMPI_CXX"},
	}
	fortran77 = language{
		flags: []string{"-f77", "-fc"}, fallback: "gfortran", fortran: true,
		variables: []string{"DUNLIN_FC", "MPICH_F77", "MPICH_FC", "I_MPI_F77", "I_MPI_FC", "OMPI_F77", "OMPI_FC"},
	}
	fortran90 = language{
		flags: []string{"-f90", "-fc"}, fallback: "gfortran", fortran: true,
		variables: []string{"DUNLIN_FC", "MPICH_F90", "MPICH_FC", "I_MPI_F90", "I_MPI_FC", "OMPI_FC"},
	}
)

// languageOf allows for a suffix such as that of mpicxx.dunlin, which distributions add.
func languageOf(wrapper string) language {
	switch name, _, _ := strings.Cut(wrapper, "."); name {
	case "mpicxx", "mpic++":
		return cxx
	case "mpif77":
		return fortran77
	case "mpif90", "mpifort":
		return fortran90
	}
	return c
}

// compiler returns the words that start the compiler, such as "ccache", "gcc".
func (l language) compiler(fromFlag string, getenv func(string) string) []string {
	choices := []string{fromFlag}
	for _, variable := range l.variables {
		choices = append(choices, getenv(variable))
	}
	for _, choice := range choices {
		if _, err := os.Stat(choice); err == nil {
			return []string{choice} // a path, spaces and all
		}
		if words := strings.Fields(choice); len(words) > 0 {
			return words
		}
	}
	return []string{l.fallback}
}

// rejectsMixedArguments reports whether the compiler is gfortran 10 or later. That refuses a file
// which passes buffers of different types to one routine, as most programs that use mpif.h do.
// Earlier versions refuse the flag that allows it.
func rejectsMixedArguments(compiler []string) bool {
	if !slices.ContainsFunc(compiler, isGfortran) {
		return false
	}
	version, err := exec.Command(compiler[0], slices.Concat(compiler[1:], []string{"-dumpversion"})...).Output()
	major, _, _ := strings.Cut(strings.TrimSpace(string(version)), ".")
	number, _ := strconv.Atoi(major)
	return err == nil && number >= 10
}

// isGfortran also follows links, such as f95.
func isGfortran(word string) bool {
	path, _ := exec.LookPath(word)
	target, _ := filepath.EvalSymlinks(path)
	return strings.Contains(filepath.Base(word), "gfortran") || strings.Contains(filepath.Base(target), "gfortran")
}
