package cmdline

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
)

// Inheritance says which of mpiexec's variables the ranks get.
type Inheritance int

// The choices.
const (
	Unspecified Inheritance = iota
	Everything
	OnlyKept
)

// An Environment is a change to mpiexec's own. Names may be patterns, such as OMP_*.
type Environment struct {
	Inherit       Inheritance
	Kept, Dropped []string
	Set           []string // NAME=value
}

// alwaysKept are Dunlin's own, and those that other launchers' ranks get from a login.
var alwaysKept = []string{"DUNLIN_*", "LD_AUDIT", "HOME", "LOGNAME", "PATH", "SHELL", "USER"}

// Environment returns a program's NAME=value settings, of which the last for each name counts.
func (c *Command) Environment(program Program, inherited []string) []string {
	job, own := c.Env, program.Env
	kept, dropped := slices.Concat(alwaysKept, job.Kept, own.Kept), slices.Concat(job.Dropped, own.Dropped)
	inherited = slices.DeleteFunc(slices.Clone(inherited), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return matches(dropped, name) || cmp.Or(own.Inherit, job.Inherit) == OnlyKept && !matches(kept, name)
	})
	return slices.Concat(inherited, job.Set, own.Set)
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return matched
	})
}

var errNoName = errors.New("expected the name of a variable")

func (e *Environment) keep(list string) error {
	e.Inherit = OnlyKept
	return addNames(&e.Kept, list)
}

func (e *Environment) drop(list string) error { return addNames(&e.Dropped, list) }

func addNames(names *[]string, list string) error {
	if strings.HasPrefix(list, "-") || strings.Contains(list, "=") {
		return errNoName
	}
	*names = append(*names, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	return nil
}

func (p *parser) addVariable(to *Environment, word string) error {
	name, value, hasValue := strings.Cut(word, "=")
	if name == "" || name[0] == '-' {
		return errNoName
	}
	if !hasValue {
		if value, hasValue = p.take(); !hasValue {
			return errors.New("the variable needs a value")
		}
	}
	to.Set = append(to.Set, name+"="+value)
	return nil
}

// export takes a bare name as one to keep, which matters only beside -genvnone.
func export(p *parser, word string) error {
	if word == "" {
		return errNoName
	}
	if !strings.Contains(word, "=") {
		return addNames(&p.command.Env.Kept, word)
	}
	return p.addVariable(&p.command.Env, word)
}

// setParameter sets the variable that Open MPI has for each parameter. variables.go heeds a few.
func setParameter(p *parser, name string) error {
	if name == "" || name[0] == '-' {
		return errors.New("expected the name of a parameter")
	}
	return p.addVariable(&p.command.Env, "OMPI_MCA_"+name)
}
