// Package inspect tells whether a program or shared library would load on Dunlin, without running it.
package inspect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dunlin/tools/swap"
)

// A Report is what was found in a binary and in all the libraries that it loads.
type Report struct {
	Path      string
	IsProgram bool
	IsStatic  bool
	IsPython  bool // an extension module
	Libraries int
	Needs     []Need
	Importers []Importer
	// Obstacles are the reasons, other than missing symbols, why it would not run on Dunlin.
	Obstacles []string
	// UsesMPI is set for any MPI, whether or not Dunlin can take its place.
	UsesMPI bool
}

// A Need is one file's demand for an MPI library that Dunlin replaces.
type Need struct {
	File, Soname string
	ABI          *ABI
}

// Binary inspects the file at path, as it would load under audit, the LD_AUDIT setting of the tree that has these ABIs.
func Binary(path string, abis []*ABI, audit string) (*Report, error) {
	root, err := readRoot(path)
	if err != nil {
		return nil, err
	}
	if abi := abiAt(abis, root.path); abi != nil {
		return nil, fmt.Errorf("%s is Dunlin's own front end for the %s ABI", path, abi.Name)
	}
	r := &Report{Path: root.path, IsProgram: root.isProgram, IsStatic: root.isStatic}
	for name := range root.exports {
		r.IsPython = r.IsPython || !root.isProgram && strings.HasPrefix(name, "PyInit_")
	}
	if root.architecture != "" {
		r.obstacle("It was built for another architecture (%s), and this machine is %v.", root.architecture, native.machine)
	}
	if root.holdsMPI {
		r.UsesMPI = true
		r.obstacle("It has an MPI linked into it, which nothing can replace. Link it again with Dunlin's mpicc, or against any shared MPI. " +
			"If that MPI is MPICH or Intel MPI, Dunlin's mpiexec can still start it.")
	}
	if root.architecture != "" || root.isStatic {
		r.findNeeds([]*object{root}, abis)
		return r, nil
	}
	if root.hasAudit {
		return nil, fmt.Errorf("%s names an audit library (DT_AUDIT), whose code the loader would run if it were asked", path)
	}

	list, err := listLibraries(root.path, audit)
	if err != nil {
		return nil, err
	}
	closure, err := readClosure(root, list)
	if err != nil {
		return nil, err
	}
	r.Libraries = len(list.paths)
	users := r.withoutMPIs(closure, abis)
	r.findNeeds(users, abis)
	r.checkLoading(list)
	if len(list.paths) > 0 || len(list.errors) == 0 { // else the loader gave up early
		r.checkSymbols(users, closure)
	}
	if r.UsesMPI && r.IsProgram && swap.IgnoredBy(root.path) {
		r.obstacle("It is set-user-ID or set-group-ID, so the loader ignores the swap.")
	}
	return r, nil
}

func (r *Report) obstacle(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Obstacles, text) {
		r.Obstacles = append(r.Obstacles, text)
	}
}

func readClosure(root *object, list listing) ([]*object, error) {
	closure := []*object{root}
	for _, path := range list.paths {
		library, err := readObject(path, false)
		if err != nil {
			return nil, err
		}
		closure = append(closure, library)
	}
	return closure, nil
}

// withoutMPIs returns the files of the closure that are part of no MPI, and reports any MPI that Dunlin has left in place.
func (r *Report) withoutMPIs(closure []*object, abis []*ABI) []*object {
	users := []*object{closure[0]}
	for _, library := range closure[1:] {
		switch {
		case abiAt(abis, library.path) != nil, vendorSoname.MatchString(filepath.Base(library.path)): // findNeeds has these
		case library.holdsMPI:
			r.UsesMPI = true
			r.obstacle("%s is, or contains, an MPI that Dunlin does not replace.", library.path)
		default:
			users = append(users, library)
		}
	}
	return users
}

func (r *Report) findNeeds(users []*object, abis []*ABI) {
	var names []string
	for _, user := range users {
		for _, needed := range user.needed {
			if abi := abiAnswering(abis, needed); abi != nil {
				r.UsesMPI = true
				r.Needs = append(r.Needs, Need{user.path, filepath.Base(needed), abi})
				if !slices.Contains(names, abi.Name) {
					names = append(names, abi.Name)
				}
			} else if vendorSoname.MatchString(filepath.Base(needed)) {
				r.UsesMPI = true
				r.obstacle("%s needs %s, which Dunlin does not replace. Build it again with Dunlin's compiler wrappers.", user.path, needed)
			}
		}
	}
	if len(names) > 1 {
		r.obstacle("It needs %d ABIs (%s), and a process can have only one. Build all its parts against the same MPI.",
			len(names), strings.Join(names, "; "))
	}
}

func (r *Report) checkLoading(list listing) {
	for _, name := range list.notFound {
		if !vendorSoname.MatchString(filepath.Base(name)) {
			r.obstacle("The loader does not find %s. Check LD_LIBRARY_PATH.", name)
		}
	}
	for _, text := range list.errors {
		r.obstacle("The loader says: %s", text)
	}
}
