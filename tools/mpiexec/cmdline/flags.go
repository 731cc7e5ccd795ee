package cmdline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"dunlin/tools/mpiexec/bind"
)

// A flag is written with one dash or two, and its value follows a space or '='.
type flag struct {
	names []string
	value string // how the help names the value; "" if there is none
	help  string
	apply func(p *parser, value string) error
}

var programFlags = []flag{
	{[]string{"n", "np"}, "COUNT", "start COUNT ranks (default 1)", setRanks},
	{[]string{"env"}, "NAME VALUE", "set a variable; NAME=VALUE works too",
		func(p *parser, name string) error { return p.addVariable(&p.program.Env, name) }},
	{[]string{"wdir", "wd"}, "DIR", "start in DIR",
		func(p *parser, dir string) error { p.program.Dir = dir; return nil }},
}

var jobFlags = []flag{
	{[]string{"genv"}, "NAME VALUE", "set a variable; NAME=VALUE works too",
		func(p *parser, name string) error { return p.addVariable(&p.command.Env, name) }},
	{[]string{"x"}, "NAME[=VALUE]", "set a variable, or pass it on (as all are by default)", export},
	{[]string{"l", "prepend-rank", "tag-output"}, "", "start each line of output with its rank",
		func(p *parser, _ string) error { p.command.Label = true; return nil }},
	{[]string{"bind-to"}, "UNIT", "auto (default), none, hwthread, core, numa or socket",
		func(p *parser, unit string) (err error) { p.command.Bind, err = bind.ParsePolicy(unit); return err }},
	{[]string{"grace"}, "SECONDS", fmt.Sprintf("time from Ctrl-C or SIGTERM to SIGKILL (default %v)", DefaultGrace.Seconds()), setGrace},
	{[]string{"h", "help"}, "", "show this text",
		func(p *parser, _ string) error { p.command.Help = true; return nil }},
	{[]string{"V", "version"}, "", "show the version",
		func(p *parser, _ string) error { p.command.Version = true; return nil }},
}

func findFlag(name string) (flag, bool) {
	for _, f := range slices.Concat(programFlags, jobFlags) {
		if slices.Contains(f.names, name) {
			return f, true
		}
	}
	return flag{}, false
}

// Help returns the text of --help.
func Help() string {
	var text strings.Builder
	text.WriteString("Usage: mpiexec [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...\n" +
		"Runs an MPI job on this host, on Dunlin. Options take one dash or two.\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	section := func(title string, flags []flag) {
		fmt.Fprintf(table, "\n%s:\n", title)
		for _, f := range flags {
			fmt.Fprintf(table, "  -%s %s\t%s\n", strings.Join(f.names, ", -"), f.value, f.help)
		}
	}
	section("For the program that follows", programFlags)
	section("For the whole job", jobFlags)
	table.Flush()
	return text.String()
}

func setRanks(p *parser, count string) (err error) {
	if p.program.Ranks, err = strconv.Atoi(count); err != nil || p.program.Ranks < 1 || p.program.Ranks > ranksMax {
		return fmt.Errorf("the number of ranks must be from 1 to %d", ranksMax)
	}
	return nil
}

func setGrace(p *parser, value string) error {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds >= 0 && seconds <= math.MaxInt32) {
		return errors.New("expected a number of seconds")
	}
	p.command.Grace = time.Duration(seconds * float64(time.Second))
	return nil
}

var errNoName = errors.New("expected the name of a variable")

func (p *parser) addVariable(list *[]string, word string) error {
	name, value, hasValue := strings.Cut(word, "=")
	if name == "" || name[0] == '-' {
		return errNoName
	}
	if !hasValue {
		if value, hasValue = p.take(); !hasValue {
			return errors.New("the variable needs a value")
		}
	}
	*list = append(*list, name+"="+value)
	return nil
}

// export has nothing to do for a bare name, because ranks inherit the whole environment.
func export(p *parser, word string) error {
	if word == "" || word[0] == '-' {
		return errNoName
	}
	if !strings.Contains(word, "=") {
		return nil
	}
	return p.addVariable(&p.command.Env, word)
}
