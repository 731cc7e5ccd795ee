package api

import (
	"fmt"
	"slices"
	"strings"
)

// An Answer is what Dunlin does for a vendor's extension. extensions.txt explains them.
type Answer string

// The answers.
const (
	Refused Answer = "refused"
	Lacks   Answer = "lacks"
	Denies  Answer = "denies"
	Renamed Answer = "renamed"
)

// An Extension is a function that a vendor adds to the standard.
type Extension struct {
	Name      string
	ABIs      []string
	Answer    Answer
	Arguments int
	Comm      int // the position of its communicator, or -1
}

// ParseExtensions reads a table in the format of extensions.txt.
func ParseExtensions(text string) (extensions []Extension, err error) {
	var abis []string
	for number, line := range tableLines(text) {
		fields := strings.Fields(line)
		if fields[0] == "abis" {
			abis = fields[1:]
			continue
		}
		answer := Answer(fields[0])
		if len(abis) == 0 || !slices.Contains([]Answer{Refused, Lacks, Denies, Renamed}, answer) {
			return nil, fmt.Errorf("line %d: want an answer and names, below an abis line", number)
		}
		for _, field := range fields[1:] {
			name, arguments, _ := strings.Cut(field, ":")
			extensions = append(extensions, Extension{name, abis, answer, len(arguments), strings.Index(arguments, "c")})
		}
	}
	return extensions, nil
}
