package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
)

// A report says how each of our names fares in their header.
type report struct {
	same, lacking []string
	different     map[string]difference
}

type difference struct{ ours, theirs string }

// compareFiles leaves out the excepted names.
func compareFiles(ourPath, theirPath string, except ...string) (*report, error) {
	ours, err := parse(ourPath)
	if err != nil {
		return nil, err
	}
	theirs, err := parse(theirPath)
	if err != nil {
		return nil, err
	}
	names := ours.ownNames()
	for _, name := range except {
		delete(names, name)
	}
	ourMeanings, err := ours.meanings(names)
	if err != nil {
		return nil, err
	}
	theirMeanings, err := theirs.meanings(names)
	if err != nil {
		return nil, err
	}

	r := &report{different: map[string]difference{}}
	for _, name := range slices.Sorted(maps.Keys(ourMeanings)) {
		switch theirs, ok := theirMeanings[name]; {
		case !ok:
			r.lacking = append(r.lacking, name)
		case theirs == ourMeanings[name]:
			r.same = append(r.same, name)
		default:
			r.different[name] = difference{ourMeanings[name], theirs}
		}
	}
	return r, nil
}

func (r *report) print(w io.Writer) {
	for _, name := range r.lacking {
		fmt.Fprintf(w, "only in ours: %s\n", name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.different)) {
		fmt.Fprintf(w, "%s differs\n    ours:   %s\n    theirs: %s\n", name, r.different[name].ours, r.different[name].theirs)
	}
	fmt.Fprintf(w, "%d the same, %d different, %d only in ours\n", len(r.same), len(r.different), len(r.lacking))
}
