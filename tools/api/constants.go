package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Standard is the ABI whose numbering the core uses.
const Standard = "standard"

// A Value is a constant's value in one ABI.
type Value struct {
	C, Fortran int64
	Private    bool // the ABI has no such name; only the core uses this value
}

// A Constant is one named constant, such as ANY_SOURCE.
type Constant struct {
	Name   string
	Values map[string]Value // by ABI
}

// A Set is a group of constants that is translated together.
type Set struct {
	Name      string
	Constants []Constant
}

// ParseConstants reads a table in the format of constants.txt.
func ParseConstants(text string) ([]Set, error) {
	var sets []Set
	var abis []string
	for number, line := range tableLines(text) {
		fields := strings.Fields(line)
		switch {
		case fields[0] == "abis":
			abis = fields[1:]
		case strings.HasPrefix(line, "["):
			sets = append(sets, Set{Name: strings.Trim(line, "[]")})
		case len(sets) == 0 || !slices.Contains(abis, Standard):
			return nil, fmt.Errorf("line %d: a constant needs an abis line and a [Set] above it", number)
		case len(fields) != 1+len(abis):
			return nil, fmt.Errorf("line %d: want a name and %d values", number, len(abis))
		default:
			constant := Constant{Name: fields[0], Values: map[string]Value{}}
			for i, abi := range abis {
				value, err := parseValue(fields[1+i])
				if err != nil {
					return nil, fmt.Errorf("line %d: %w", number, err)
				}
				constant.Values[abi] = value
			}
			set := &sets[len(sets)-1]
			set.Constants = append(set.Constants, constant)
		}
	}
	return sets, nil
}

func parseValue(field string) (value Value, err error) {
	value.Private = strings.HasPrefix(field, "(")
	c, fortran, differs := strings.Cut(strings.Trim(field, "()"), "/")
	if !differs {
		fortran = c
	}
	if value.C, err = strconv.ParseInt(c, 0, 64); err != nil {
		return value, err
	}
	value.Fortran, err = strconv.ParseInt(fortran, 0, 64)
	return value, err
}

// HandleSets names the sets whose constants are handles. Each is also a C type: MPI_Comm and so on.
var HandleSets = []string{"Comm", "Group", "Datatype", "Op", "Request", "Message", "Info", "Errhandler", "Win", "File", "Session"}

// IsHandleSet reports whether a set's constants are handles.
func IsHandleSet(name string) bool { return slices.Contains(HandleSets, name) }
