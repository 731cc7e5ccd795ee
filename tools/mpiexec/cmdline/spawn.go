package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/proc"
)

// Spawned returns the command for a job that one of c's ranks has asked for, and the hosts that its info keys
// add. It keeps the options that are not about c's own ranks. The pool gives hosts to the programs that name none.
func (c *Command) Spawned(request pmi.Spawn, pool *place.Pool) (_ *Command, added hosts.List, _ error) {
	spawned := &Command{
		Env: c.Env, Bind: bind.Options{Report: c.Bind.Report, Only: c.Bind.Only, Excluded: c.Bind.Excluded},
		Launch: c.Launch, Format: c.Format, Universe: c.Universe, Grace: c.Grace, unitCache: c.unitCache,
	}
	spawned.Env.Dropped = append(slices.Clone(c.Env.Dropped), settings.Alone.Name)
	if c.Bind.Policy == bind.None {
		spawned.Bind.Policy = bind.None
	}
	for _, wanted := range request.Programs {
		program := Program{
			Ranks: wanted.Ranks, Args: wanted.Args, Env: Environment{Set: wanted.Env},
			Dir: proc.Within(request.Dir, cmp.Or(wanted.Dir, ".")), Path: wanted.Path,
		}
		more, err := spawned.applyKeys(&program, wanted, request.Dir)
		if err != nil {
			return nil, nil, err
		}
		pool.Add(more)
		if err := spawned.takeFrom(pool, &program); err != nil {
			return nil, nil, err
		}
		spawned.Programs, added = append(spawned.Programs, program), append(added, more...)
	}
	return spawned, added, nil
}

// applyKeys treats a program's info keys as the options that they stand for.
func (c *Command) applyKeys(program *Program, wanted pmi.Program, dir string) (added hosts.List, _ error) {
	own := &Command{Bind: c.Bind}
	p := newParser(own, func(string) string { return "" })
	p.own = wanted.Env
	for words := range slices.Chunk(wanted.Placement, 3) {
		if len(words) < 3 {
			return nil, errors.New("the request to spawn is malformed")
		}
		if err := p.applyKey(words[0], words[1], words[2], dir, &added); err != nil {
			return nil, fmt.Errorf("the info key %s is %.200q: %w", words[0], words[2], err)
		}
	}
	if p.cores > 0 && !p.has("bind-to") {
		own.Bind.Policy = bind.Auto // even if the parents are not bound
	}
	if err := p.resolvePlacement(nil); err != nil {
		return nil, fmt.Errorf("the info key env: %w", err)
	}
	if own.Ranked != nil {
		return nil, errors.New("a spawned job cannot have a rankfile: give its hosts in the info key host")
	}
	known := slices.Concat(own.Hosts, added)
	p.warnOfFields(known)
	if program.Hosts = p.program.Hosts; program.Hosts == nil {
		program.Hosts = known // as in Open MPI, added hosts are also the ones to start on
	} else {
		takeSlots(program.Hosts, known, hosts.NewNames(known, program.Hosts))
	}
	if !reflect.DeepEqual(own.Place, place.Rules{}) {
		program.Place = &own.Place
	}
	if !reflect.DeepEqual(own.Bind, c.Bind) {
		program.Bind = &own.Bind
	}
	c.Bind.Report = c.Bind.Report || own.Bind.Report
	c.ShowMap = c.ShowMap || own.ShowMap
	c.warn(own.Warnings...)
	return added, nil
}

func (p *parser) applyKey(key, option, value, dir string, added *hosts.List) error {
	f, known := findFlag(option)
	switch {
	case option == "add-host":
		return addHosts(added, hosts.Parse, value)
	case option == "add-hostfile":
		return addHosts(added, hosts.ReadFile, proc.Within(dir, value))
	case !known:
		p.warn("ignoring the info key %s: Dunlin has nothing that matches it", key)
		return nil
	case option == "hostfile":
		value = proc.Within(dir, value)
	case f.value == "":
		return when(true, means(option, ""))(p, strings.TrimSpace(value))
	}
	return p.apply(f, value)
}

// takeFrom counts a program's ranks in the pool, which also chooses its hosts if it has none.
func (c *Command) takeFrom(pool *place.Pool, program *Program) (err error) {
	switch {
	case program.Hosts != nil:
	case program.Place == nil:
		program.Hosts, err = pool.Take(program.Ranks)
		return err
	default:
		if program.Hosts, err = pool.Offer(program.Ranks, *program.Place); err != nil {
			return err
		}
	}
	layout, err := place.Plan([]place.Request{c.request(*program)}, nil, place.Rules{})
	if err == nil {
		pool.Count(layout, 1)
	}
	return err
}
