package cmdline

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/textfile"
)

var (
	rankLine     = regexp.MustCompile(`(?i)^rank\s+(\d{1,7})\s*=\s*(\S+)\s+slots?\s*=(.*)$`)
	relativeHost = regexp.MustCompile(`^\+[nN](\d{1,7})$`)
)

// readRankfile reads Open MPI's lines of the form "rank 0=node1 slot=1:0-2".
func readRankfile(p *parser, path string) error {
	lines, err := textfile.Lines(path)
	if err != nil {
		return err
	}
	names, slots := make([]string, len(lines)), make([]bind.Slot, len(lines))
	count := 0
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		rank, name, slot, err := parseRankLine(line)
		if err == nil && rank < len(names) && names[rank] != "" {
			err = fmt.Errorf("rank %d has a line already", rank)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if count++; rank < len(names) { // or else a lower one is missing
			names[rank], slots[rank] = name, slot
		}
	}
	for rank, name := range names[:max(count, 1)] {
		if name == "" {
			return fmt.Errorf("%s has no line for rank %d", path, rank)
		}
	}
	p.command.Ranked, p.command.Bind.Slots = names[:count], slots[:count]
	return nil
}

func parseRankLine(line string) (rank int, host string, slot bind.Slot, err error) {
	match := rankLine.FindStringSubmatch(line)
	if match == nil {
		return 0, "", nil, errors.New("expected a line such as: rank 0=node1 slot=0-2")
	}
	rank, _ = strconv.Atoi(match[1])
	if host = match[2]; !relativeHost.MatchString(host) {
		if list, err := hosts.Parse(host); err != nil || len(list) != 1 || list[0].Slots != 0 {
			return 0, "", nil, fmt.Errorf("%.80q is not the name of one host", host)
		}
	}
	slot, err = bind.ParseSlot(strings.Join(strings.Fields(match[3]), ""))
	return rank, host, slot, err
}

func (p *parser) resolveRankfile() {
	c := p.command
	if c.Ranked == nil {
		return
	}
	options := bind.Options{Policy: bind.Core, Only: c.Bind.Only, Excluded: c.Bind.Excluded, Slots: c.Bind.Slots, Report: c.Bind.Report}
	if p.threads {
		options.Policy = bind.HardwareThread
	}
	rules := place.Rules{Strict: c.Place.Strict, Unit: c.Place.Unit}
	if !reflect.DeepEqual(rules, c.Place) || c.Bind.Policy != bind.Auto && c.Bind.Policy != options.Policy ||
		c.Bind.Spread != bind.Auto || c.Bind.Listed != nil {
		p.warn("the rankfile takes the place of the other options about mapping and binding")
	}
	c.Bind, c.Place = options, place.Rules{Strict: rules.Strict}
}

// rankedHosts returns a slot for each rank. A name such as +n0 counts the hosts of the job's list.
func (c *Command) rankedHosts(common hosts.List) (list hosts.List, _ error) {
	all, ranks := place.NewPool(common, place.Rules{}).Hosts, 0
	for _, program := range c.Programs {
		if ranks += max(program.Ranks, 1); program.Hosts != nil {
			return nil, errors.New("with a rankfile, a program cannot have hosts of its own")
		}
	}
	if ranks > len(c.Ranked) {
		return nil, fmt.Errorf("the rankfile has no line for rank %d", len(c.Ranked))
	}
	for rank, name := range c.Ranked {
		var entry hosts.Entry
		if match := relativeHost.FindStringSubmatch(name); match == nil {
			named, _ := hosts.Parse(name) // it has been parsed before
			entry = named[0]
		} else if index, _ := strconv.Atoi(match[1]); index < len(all) {
			entry = all[index].Entry
		} else {
			return nil, fmt.Errorf("the rankfile puts rank %d on %s, and the job has %d hosts", rank, name, len(all))
		}
		entry.Slots = 1
		list = append(list, entry)
	}
	return list, nil
}
