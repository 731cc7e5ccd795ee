package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/mpiexec/hosts"
)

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
