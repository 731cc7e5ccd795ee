// Package api is the one description of MPI that every generated file comes from:
// the constants, the functions, and the kinds of parameter that functions take.
package api

import (
	_ "embed"
	"fmt"
	"iter"
	"slices"
	"strings"
)

//go:embed constants.txt
var constantsTable string

//go:embed functions.txt
var functionsTable string

//go:embed extensions.txt
var extensionsTable string

// An API is the parsed tables.
type API struct {
	Sets       []Set
	Functions  []Function // that every language has
	OnlyInC    []Function
	Extensions []Extension
}

// Load parses the project's tables.
func Load() (*API, error) {
	sets, err := ParseConstants(constantsTable)
	if err != nil {
		return nil, fmt.Errorf("constants.txt: %w", err)
	}
	functions, err := ParseFunctions(functionsTable, sets)
	if err != nil {
		return nil, fmt.Errorf("functions.txt: %w", err)
	}
	extensions, err := ParseExtensions(extensionsTable)
	if err != nil {
		return nil, fmt.Errorf("extensions.txt: %w", err)
	}
	table := &API{Sets: sets, Extensions: extensions}
	for _, f := range functions {
		if f.Has("only") || f.Has("tool") {
			table.OnlyInC = append(table.OnlyInC, f)
		} else {
			table.Functions = append(table.Functions, f)
		}
	}
	return table, nil
}

// InC returns every function.
func (a *API) InC() []Function { return slices.Concat(a.Functions, a.OnlyInC) }

// tableLines yields the numbered lines of a table, without comments and blank lines.
func tableLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, line := range strings.Split(text, "\n") {
			line, _, _ = strings.Cut(line, "#")
			if line = strings.TrimSpace(line); line != "" && !yield(i+1, line) {
				return
			}
		}
	}
}
