package inspect

import (
	"maps"
	"slices"
	"sync"
)

// An Importer is a file that imports MPI symbols.
type Importer struct {
	File    string
	Symbols int
	Missing map[Binding][]string // each sorted
}

// checkSymbols looks up what each user imports from MPI. That includes anything else which only the vendor's
// library brought along, such as hwloc for a program that did not link it.
func (r *Report) checkSymbols(users, closure []*object) {
	mpis := slices.DeleteFunc(slices.Clone(closure), func(o *object) bool { return slices.Contains(users, o) })
	unswapped := sync.OnceValue(func() []*object {
		// The vendor's MPI need not be installed any more, or whole.
		list, _ := listLibraries(r.Path)
		objects, _ := readClosure(closure[0], list)
		return objects
	})
	for _, user := range users {
		importer := Importer{File: user.path, Missing: map[Binding][]string{}}
		for _, name := range slices.Sorted(maps.Keys(user.imports)) {
			switch {
			case defines(mpis, name):
				importer.Symbols++
			case defines(users, name):
			case mpiSymbol.MatchString(name) || len(r.Needs) > 0 && defines(unswapped(), name):
				importer.Symbols++
				importer.Missing[user.imports[name]] = append(importer.Missing[user.imports[name]], name)
			}
		}
		if importer.Symbols > 0 {
			r.UsesMPI = true
			r.Importers = append(r.Importers, importer)
		}
	}
}

func defines(objects []*object, name string) bool {
	return slices.ContainsFunc(objects, func(o *object) bool { return o.exports[name] })
}
