package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A language says how to choose the compiler for one of the wrapper's names.
type language struct {
	name      string
	flags     []string // those that name the compiler, as in -cc=clang
	variables []string // those that name the compiler; the first that is set wins
	fallback  string
	fortran   bool
}

var (
	c = language{
		name: "C", flags: []string{"-cc"}, fallback: "cc",
		variables: []string{"DUNLIN_CC", "MPICH_CC", "I_MPI_CC", "OMPI_CC"},
	}
	cxx = language{
		name: "C++", flags: []string{"-cxx"}, fallback: "c++",
		variables: []string{"DUNLIN_CXX", "MPICH_CXX", "I_MPI_CXX", "OMPI_CXX"},
	}
	fortran77 = language{
		name: "Fortran", flags: []string{"-f77", "-fc"}, fallback: "gfortran", fortran: true,
		variables: []string{"DUNLIN_FC", "MPICH_F77", "MPICH_FC", "I_MPI_F77", "I_MPI_FC", "OMPI_F77", "OMPI_FC"},
	}
	fortran90 = language{
		name: "Fortran", flags: []string{"-f90", "-fc"}, fallback: "gfortran", fortran: true,
		variables: []string{"DUNLIN_FC", "MPICH_F90", "MPICH_FC", "I_MPI_F90", "I_MPI_FC", "OMPI_FC"},
	}
)

// withoutSuffix allows for a name such as mpicxx.dunlin, which distributions give.
func withoutSuffix(wrapper string) string {
	name, _, _ := strings.Cut(wrapper, ".")
	return name
}

func languageOf(wrapper string) language {
	switch withoutSuffix(wrapper) {
	case "mpicxx", "mpic++", "mpiCC", "mpicxx_abi":
		return cxx
	case "mpif77":
		return fortran77
	case "mpif90", "mpifort":
		return fortran90
	}
	return c
}

// compiler returns the words that start the compiler, such as "ccache", "gcc".
func (l language) compiler(r request, getenv func(string) string) []string {
	choices := []string{r.compiler}
	for _, variable := range l.variables {
		choices = append(choices, getenv(variable))
	}
	// A build that asks only for flags gives them to a compiler of its own, whose modules it needs.
	if own := getenv("FC"); l.fortran && r.wantsFlagsOnly() && !slices.ContainsFunc(strings.Fields(own), isWrapper) {
		choices = append(choices, own)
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

// isWrapper reports whether a word names any MPI's compiler wrapper.
func isWrapper(word string) bool {
	return strings.HasPrefix(filepath.Base(word), "mpi")
}
