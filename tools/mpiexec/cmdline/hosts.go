package cmdline

import (
	"cmp"
	"slices"
	"strings"

	"dunlin/tools/mpiexec/hosts"
)

func addHosts(list *hosts.List, read func(string) (hosts.List, error), source string) error {
	more, err := read(source)
	*list = append(*list, more...)
	return err
}

// addHostFile follows Open MPI in giving a later program a file of its own.
func addHostFile(p *parser, path string) error {
	earlier, given := p.given["hostfile"]
	if p.hostFile != nil || given && earlier.program != len(p.command.Programs) && p.variable == "" {
		return addHosts(&p.hostFile, hosts.ReadFile, path)
	}
	return addHosts(&p.command.Hosts, hosts.ReadFile, path)
}

// resolveHostFile ends a program's part of the command line.
func (p *parser) resolveHostFile() {
	switch own := p.program.Hosts; {
	case p.hostFile == nil:
	case own != nil:
		takeSlots(own, p.hostFile, hosts.NewNames(p.hostFile, own))
	case !slices.Equal(p.hostFile, p.command.Hosts):
		p.program.Hosts = p.hostFile
	}
	p.warnOfFields(p.hostFile)
	p.hostFile = nil
}

func (p *parser) warnOfFields(list hosts.List) {
	if slices.ContainsFunc(list, func(e hosts.Entry) bool { return e.HasBinding }) {
		p.warn("ignoring binding= in the host file: -bind-to sets the binding, for all hosts")
	}
	if slices.ContainsFunc(list, func(e hosts.Entry) bool { return e.HasInterface }) {
		p.warn("ignoring ifhn= in the host file: DUNLIN_TCP_INTERFACES chooses the network")
	}
}

// setScheduler takes Hydra's choice. Those that mpiexec knows, it finds by itself.
func setScheduler(p *parser, name string) error {
	switch name = strings.ToLower(name); {
	case name == "user":
		p.noScheduler = true
	case !slices.Contains([]string{"slurm", "pbs", "lsf", "sge"}, name):
		p.warn("ignoring -rmk %.80q: that scheduler's hosts are not read, so name them with -hostfile", name)
	}
	return nil
}

// takeSlots gives a host that list names once, and with no count, the slots that it has in file.
// Every host keeps the limit and the user that it has there.
func takeSlots(list, file hosts.List, names hosts.Names) {
	inFile, mentions := map[string]hosts.Entry{}, map[string]int{}
	for _, entry := range file {
		key := names.Key(entry.Name)
		sum := inFile[key]
		inFile[key] = hosts.Entry{Slots: sum.Slots + entry.Slots, MaxSlots: max(sum.MaxSlots, entry.MaxSlots), User: cmp.Or(sum.User, entry.User)}
	}
	for _, entry := range list {
		mentions[names.Key(entry.Name)]++
	}
	for i, entry := range list {
		key := names.Key(entry.Name)
		sum := inFile[key]
		if entry.Slots == 0 && mentions[key] == 1 {
			list[i].Slots = min(sum.Slots, hosts.CountMax)
		} else if entry.Slots == 0 && sum.MaxSlots > 0 {
			list[i].Slots = 1
		}
		list[i].MaxSlots, list[i].User = cmp.Or(entry.MaxSlots, sum.MaxSlots), cmp.Or(entry.User, sum.User)
	}
}

// resolveHosts completes each -host from the host file. A lone -host serves all programs.
func (p *parser) resolveHosts() {
	c := p.command
	p.warnOfFields(c.Hosts)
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
	if c.Hosts == nil && p.noScheduler && own < len(c.Programs) {
		c.Hosts = hosts.List{{Name: hosts.Self()}}
	}
}
