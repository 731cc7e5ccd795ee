// Package api is the one description of MPI that every generated file comes from:
// the constants, the functions, and the kinds of parameter that functions take.
package api

import (
	_ "embed"
	"fmt"
	"iter"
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
	Functions  []Function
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
	return &API{Sets: sets, Functions: functions, Extensions: extensions}, nil
}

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
