package kinds

import (
	"regexp"
	"slices"
	"strings"
)

var (
	arithmeticIf = regexp.MustCompile(` \d+, \d+, \d+$`)
	caseRange    = regexp.MustCompile(`\((\(\)|[-\d_]+) (\(\)|[-\d_]+)\)`) // an open end is ()
)

const defaultCase = "CASE (() ())"

// A branch is the state of one IF or SELECT construct.
type branch struct {
	dead, decided bool // the present arm never runs; an earlier or the present one always does
	selector      string
}

// branches are the constructs that a statement is in.
type branches []branch

// reach reports whether a statement can run. Programs test KIND(X) to choose a datatype.
func (b *branches) reach(line string) bool {
	if strings.HasPrefix(line, "IF ") && !arithmeticIf.MatchString(line) {
		*b, line = append(*b, branch{}), "ELSE "+line
	}
	switch last := len(*b) - 1; {
	case strings.HasPrefix(line, "SELECT "):
		*b = append(*b, branch{selector: strings.TrimPrefix(line, "SELECT CASE ")})
	case last < 0:
	case line == "ENDIF", line == "END SELECT":
		*b = (*b)[:last]
	case line == "ELSE", line == defaultCase:
		(*b)[last].dead = (*b)[last].decided
	case strings.HasPrefix(line, "ELSE IF "):
		(*b)[last].enter(line == "ELSE IF .true.", line == "ELSE IF .false.")
	case strings.HasPrefix(line, "CASE "):
		value, known := constant((*b)[last].selector)
		chosen := known && selects(line, value)
		(*b)[last].enter(chosen, known && !chosen)
	}
	return !slices.ContainsFunc(*b, func(b branch) bool { return b.dead })
}

func (b *branch) enter(always, never bool) {
	b.dead, b.decided = b.decided || never, b.decided || always
}

// selects reports whether one of a CASE's ranges holds the value.
func selects(line string, value int) bool {
	return slices.ContainsFunc(caseRange.FindAllStringSubmatch(line, -1), func(ends []string) bool {
		low, hasLow := constant(ends[1])
		high, hasHigh := constant(ends[2])
		return (!hasLow || low <= value) && (!hasHigh || value <= high)
	})
}
