// Package cmdline parses mpiexec's arguments, and the variables that stand for some of them.
package cmdline

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/remote"
)

// DefaultGrace is how long ranks get between a signal to mpiexec and SIGKILL.
const DefaultGrace = 3 * time.Second

// A Command is a parsed command line.
type Command struct {
	Programs []Program
	Env      Environment // for every program
	Hosts    hosts.List  // nil: the scheduler's, or else this one
	Place    place.Rules
	Ranked   []string // each rank's host, from a rankfile, in place of Place
	Bind     bind.Options
	Launch   remote.Options
	Format   relay.Format
	Stdin    Readers
	Universe int // 0: the number of slots, or of ranks if that is greater
	Grace    time.Duration
	Timeout  time.Duration // 0: none
	Profile  string        // the page to write, or ""

	ShowMap, DryRun bool
	Warnings        []string

	Help, Version bool // if either is set, the rest is incomplete

	unitCache *unitCache
}

// A Program is the part of a command line between colons.
type Program struct {
	Ranks int // 0 if it is not given
	Args  []string
	Env   Environment // overriding the Command's
	Dir   string
	Path  string        // folders to look in before those of PATH
	Hosts hosts.List    // nil: the Command's
	Place *place.Rules  // likewise
	Bind  *bind.Options // likewise
}

// Describe writes programs and their arguments as on a command line.
func Describe(programs []Program) string {
	var parts []string
	for _, p := range programs {
		parts = append(parts, strings.Join(p.Args, " "))
	}
	return strings.Join(parts, " : ")
}

// Readers are the ranks that get mpiexec's stdin.
type Readers struct {
	All   bool
	Ranks []int
}

// Parse parses the arguments after mpiexec's own name. getenv reads its environment.
func Parse(args []string, getenv func(string) string) (*Command, error) {
	p := newParser(&Command{Grace: DefaultGrace, Stdin: Readers{Ranks: []int{0}}}, getenv)
	p.rest = args
	if err := p.parsePrograms(); err != nil {
		return nil, err
	}
	switch {
	case p.command.Help || p.command.Version:
		return p.command, nil
	case len(p.command.Programs) == 0:
		return nil, errors.New("no program to run")
	}
	if err := cmp.Or(p.applyVariables(launchVariables()), p.readSettings(), p.resolvePrograms()); err != nil {
		return nil, err
	}
	p.resolveHosts()
	return p.command, nil
}

func (c *Command) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
}
