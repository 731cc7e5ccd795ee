// Package cmdline parses mpiexec's arguments.
package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpiexec/bind"
)

// DefaultGrace is how long ranks get between a signal to mpiexec and SIGKILL.
const DefaultGrace = 3 * time.Second

// ranksMax is more than any host can start, and small enough to allocate for.
const ranksMax = 1 << 20

// A Command is a parsed command line.
type Command struct {
	Programs []Program
	Env      []string // NAME=value, for every program
	Label    bool
	Bind     bind.Policy
	Grace    time.Duration

	Help, Version bool // if either is set, the rest is incomplete
}

// A Program is the part of a command line between colons.
type Program struct {
	Ranks int
	Args  []string
	Env   []string // NAME=value, overriding the Command's
	Dir   string
}

// Size returns the number of ranks in the job.
func (c *Command) Size() int {
	size := 0
	for _, program := range c.Programs {
		size += program.Ranks
	}
	return size
}

// Parse parses the arguments after mpiexec's own name.
func Parse(args []string) (*Command, error) {
	p := parser{command: &Command{Grace: DefaultGrace}, rest: args}
	for {
		p.program = Program{Ranks: 1}
		if err := p.parseFlags(); err != nil {
			return nil, err
		}
		if p.command.Help || p.command.Version {
			return p.command, nil
		}
		end := slices.Index(p.rest, ":")
		if end < 0 {
			end = len(p.rest)
		}
		if end == 0 {
			return nil, p.errNoProgram()
		}
		p.program.Args = p.rest[:end]
		p.command.Programs = append(p.command.Programs, p.program)
		if p.command.Size() > ranksMax {
			return nil, fmt.Errorf("a job can have at most %d ranks", ranksMax)
		}
		if end == len(p.rest) {
			return p.command, nil
		}
		p.rest = p.rest[end+1:]
	}
}

type parser struct {
	command *Command
	program Program // the one being parsed
	rest    []string
}

func (p *parser) errNoProgram() error {
	if len(p.command.Programs) > 0 {
		return errors.New("no program after ':'")
	}
	return errors.New("no program to run")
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
	f, known := findFlag(strings.TrimPrefix(typed[1:], "-"))
	if !known {
		return fmt.Errorf("unknown option %s", typed)
	}
	if f.value == "" && hasValue {
		return fmt.Errorf("%s takes no value", typed)
	}
	if f.value != "" && !hasValue {
		if value, hasValue = p.take(); !hasValue {
			return fmt.Errorf("%s needs a value: %s %s", typed, typed, f.value)
		}
	}
	if err := f.apply(p, value); err != nil {
		return fmt.Errorf("%s %q: %w", typed, value, err)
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
