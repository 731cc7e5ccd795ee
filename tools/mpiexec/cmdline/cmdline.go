// Package cmdline parses mpiexec's arguments, and the variables that stand for some of them.
package cmdline

import (
	"cmp"
	"errors"
	"fmt"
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

type parser struct {
	command *Command
	program Program // the one being parsed
	rest    []string
	getenv  func(string) string
	own     []string // a program's settings, while they count as the job's

	given    map[string]flagUse // the flags so far, by their first names
	variable string             // the one that is being applied
	inFile   bool               // rest is a line of a -configfile
	hostFile hosts.List         // the present program's, if an earlier one had another

	placement
}

// A flagUse is the last use of a flag.
type flagUse struct {
	value, variable string
	program         int
}

func newParser(command *Command, getenv func(string) string) *parser {
	return &parser{command: command, getenv: getenv, given: map[string]flagUse{}}
}

func (p *parser) has(flag string) bool {
	_, given := p.given[flag]
	return given
}

// note records a flag, or something that stands for it.
func (p *parser) note(flag, value string) {
	p.given[flag] = flagUse{value, p.variable, len(p.command.Programs)}
}

func (p *parser) warn(format string, args ...any) { p.command.warn(fmt.Sprintf(format, args...)) }

func (c *Command) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

func (p *parser) apply(f flag, value string) error {
	name := f.names[0]
	earlier, given := p.given[name]
	if given && p.variable == "" && earlier.program != len(p.command.Programs) && earlier.value != value && slices.Contains(jobWide, name) {
		p.warn("-%s holds for all programs, so %.80q takes the place of %.80q", name, value, earlier.value)
	}
	if err := f.apply(p, value); err != nil {
		return err
	}
	p.note(name, value)
	return nil
}

// parsePrograms uses up p.rest. Options that no program follows stay for the next.
func (p *parser) parsePrograms() error {
	for afterColon := false; ; afterColon = true {
		if err := p.parseFlags(); err != nil || p.command.Help || p.command.Version {
			return err
		}
		end := slices.Index(p.rest, ":")
		switch {
		case len(p.rest) == 0 && afterColon && !p.inFile:
			return errors.New("no program after ':'")
		case len(p.rest) == 0:
			return nil
		case end == 0 && p.inFile && !afterColon && p.program.Ranks == 0 && p.command.Programs != nil:
			p.take() // the end of the last line has separated the programs already
			continue
		case end == 0:
			return errors.New("no program before ':'")
		case end < 0:
			end = len(p.rest)
		}
		p.program.Args = p.rest[:end]
		p.resolveHostFile()
		p.command.Programs, p.program = append(p.command.Programs, p.program), Program{}
		if p.rest = p.rest[end:]; len(p.rest) == 0 {
			return nil
		}
		p.take()
	}
}

func (p *parser) parseFlags() error {
	for len(p.rest) > 0 && strings.HasPrefix(p.rest[0], "-") && !p.command.Help && !p.command.Version {
		word, _ := p.take()
		if word == "--" {
			break
		}
		if err := p.parseFlag(word); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) parseFlag(word string) error {
	typed, value, hasValue := strings.Cut(word, "=")
	name := strings.TrimPrefix(typed[1:], "-")
	f, known := findFlag(name)
	switch {
	case !known:
		return errUnknown(typed, name)
	case name == "profile" && !hasValue && !p.pageFollows():
		p.warn("%s is ignored, since no FILE.html follows it", typed)
		return nil
	case f.value == "" && hasValue:
		return fmt.Errorf("%s takes no value", typed)
	case f.value != "" && !hasValue:
		if value, hasValue = p.take(); !hasValue {
			return fmt.Errorf("%s needs a value: %s %s", typed, typed, f.value)
		}
	}
	if err := p.apply(f, value); err != nil {
		return fmt.Errorf("%s %.200q: %w", typed, value, err)
	}
	return nil
}

func (p *parser) take() (word string, ok bool) {
	if len(p.rest) == 0 {
		return "", false
	}
	word, p.rest = p.rest[0], p.rest[1:]
	return word, true
}
