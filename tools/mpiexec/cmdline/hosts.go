package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/google/shlex"

	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
)

func addHosts(list *hosts.List, read func(string) (hosts.List, error), source string) error {
	more, err := read(source)
	*list = append(*list, more...)
	return err
}

func setPerHost(p *parser, text string) error {
	count, err := parseRanks(text)
	if earlier := p.command.Place.PerHost; err == nil && len(p.command.Programs) > 0 && earlier != 0 && earlier != count {
		return fmt.Errorf("it holds for the whole job, and is %d already: give each program -host NAME:SLOTS", earlier)
	}
	p.command.Place.PerHost = count
	return err
}

func setLauncher(p *parser, command string) (err error) {
	if p.command.Launch.Command, err = shlex.Split(command); err == nil && len(p.command.Launch.Command) == 0 {
		return errors.New("expected a command")
	}
	return err
}

func addLauncherArgs(p *parser, text string) error {
	words, err := shlex.Split(text)
	p.command.Launch.Args = append(p.command.Launch.Args, words...)
	return err
}

func setFanout(p *parser, text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return errors.New("expected a number of hosts, or 0 for no tree")
	}
	if p.command.Launch.Fanout = count; count == 0 {
		p.command.Launch.Fanout = hosts.CountMax
	}
	return nil
}

// takeSlots gives a host that list names once, and with no count, the slots that it has in file.
func takeSlots(list, file hosts.List, names hosts.Names) {
	slots, mentions := map[string]int{}, map[string]int{}
	for _, entry := range file {
		slots[names.Key(entry.Name)] += entry.Slots
	}
	for _, entry := range list {
		mentions[names.Key(entry.Name)]++
	}
	for i, entry := range list {
		if key := names.Key(entry.Name); entry.Slots == 0 && mentions[key] == 1 {
			list[i].Slots = min(slots[key], hosts.CountMax)
		}
	}
}

// settleHosts completes each -host from the host file. A lone -host serves all programs.
func (p *parser) settleHosts() {
	c := p.command
	if slices.ContainsFunc(c.Hosts, func(e hosts.Entry) bool { return e.HasBinding }) {
		c.Warnings = append(c.Warnings, "ignoring binding= in the host file: -bind-to sets the binding, for all hosts")
	}
	lists := []hosts.List{c.Hosts}
	for _, program := range c.Programs {
		lists = append(lists, program.Hosts)
	}
	names, own := hosts.NewNames(lists...), 0
	for _, program := range c.Programs {
		if program.Hosts != nil {
			takeSlots(program.Hosts, c.Hosts, names)
			own++
		}
	}
	if first := &c.Programs[0]; c.Hosts == nil && first.Hosts != nil && own == 1 {
		c.Hosts, first.Hosts = first.Hosts, nil
	}
}

// Layout places the ranks, on a scheduler's hosts if the command names none.
func (c *Command) Layout(getenv func(string) string) (layout *place.Layout, err error) {
	common := c.Hosts
	if common == nil && slices.ContainsFunc(c.Programs, func(p Program) bool { return p.Hosts == nil }) {
		if common, err = hosts.Allocated(getenv); err != nil {
			return nil, err
		}
	}
	requests := make([]place.Request, len(c.Programs))
	for i, program := range c.Programs {
		requests[i] = place.Request{Ranks: program.Ranks, Hosts: program.Hosts}
	}
	if layout, err = place.Plan(requests, common, c.Place); err != nil {
		return nil, err
	}
	for _, rank := range c.Stdin.Ranks {
		if rank >= layout.Size {
			return nil, fmt.Errorf("there is no rank %d to read stdin: the job has %d", rank, layout.Size)
		}
	}
	return layout, nil
}
