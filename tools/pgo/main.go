// Pgo turns perf's samples of the core into the profile by which Go's compiler inlines. The runtime's own
// profiler cannot make one, since it has no signal handler in the library. `make profile` runs it.
//
// Usage, from the module's root: pgo LIBRARY SAMPLES PROFILE
//
// The library must have been built without a profile, or the calls that are inlined already would be lost.
package main

import (
	"cmp"
	"errors"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/google/pprof/profile"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: pgo LIBRARY SAMPLES PROFILE")
	}
	if err := convert(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatalf("pgo: %v", err)
	}
}

func convert(library, samples, output string) error {
	code, err := disassemble(library)
	if err != nil {
		return err
	}
	stacks, err := run("", "perf", "script", "-i", samples, "--no-inline", "--no-demangle", "-F", "ip,sym,symoff")
	if err != nil {
		return err
	}
	weights := code.weigh(stacks)
	if len(weights) == 0 {
		return errors.New("no sample is of that library")
	}
	if err := locate(library, slices.Collect(maps.Keys(weights))); err != nil {
		return err
	}
	file, err := os.Create(output)
	if err != nil {
		return err
	}
	return errors.Join(encode(edgesOf(weights)).Write(file), file.Close())
}

// A function is known to the compiler by its name, and a call in it by the distance from its first line.
type function struct {
	name  string
	start int
}

type edge struct {
	caller function
	line   int
	callee string
}

// edgesOf names each call once for every function that it may end up in. The compiler judges a call in an
// inlined body by the outermost function.
func edgesOf(weights map[call]int64) map[edge]int64 {
	const depth = 3
	callers := map[string][]*site{}
	for c := range weights {
		callers[c.callee] = append(callers[c.callee], c.site)
	}
	var gather func(outer map[function]bool, s *site, depth int)
	gather = func(outer map[function]bool, s *site, depth int) {
		for _, f := range s.within {
			outer[f] = true
		}
		for i := 0; depth > 0 && i < len(callers[s.symbol]); i++ {
			gather(outer, callers[s.symbol][i], depth-1)
		}
	}
	edges := map[edge]int64{}
	for c, weight := range weights {
		outer := map[function]bool{}
		if len(c.within) > 0 {
			gather(outer, c.site, depth)
		}
		for f := range outer {
			edges[edge{f, c.line, c.callee}] += weight
		}
	}
	return edges
}

func encode(edges map[edge]int64) *profile.Profile {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}}
	functions, locations := map[function]*profile.Function{}, map[edge]*profile.Location{}
	at := func(f function, line int) *profile.Location {
		if functions[f] == nil {
			functions[f] = &profile.Function{ID: uint64(len(functions) + 1), Name: f.name, StartLine: int64(f.start)}
			p.Function = append(p.Function, functions[f])
		}
		key := edge{caller: f, line: line}
		if locations[key] == nil {
			id := uint64(len(locations) + 1)
			locations[key] = &profile.Location{ID: id, Address: id, Line: []profile.Line{{Function: functions[f], Line: int64(line)}}}
			p.Location = append(p.Location, locations[key])
		}
		return locations[key]
	}
	for _, e := range slices.SortedFunc(maps.Keys(edges), func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.caller.name, b.caller.name), a.line-b.line, cmp.Compare(a.callee, b.callee))
	}) {
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{at(function{e.callee, 1}, 1), at(e.caller, e.line)}, Value: []int64{edges[e]}})
	}
	return p
}
