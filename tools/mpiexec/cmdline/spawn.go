package cmdline

import (
	"cmp"
	"fmt"
	"slices"

	"dunlin/core/boot/pmi"
	"dunlin/core/settings"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/proc"
)

// Pool returns the hosts of a job that has been placed.
func (c *Command) Pool(getenv func(string) string) *place.Pool {
	list := c.Hosts
	if list == nil && slices.ContainsFunc(c.Programs, func(p Program) bool { return p.Hosts == nil }) {
		list, _ = hosts.Allocated(getenv) // Layout has read it
	}
	if list == nil {
		for _, program := range c.Programs {
			list = append(list, program.Hosts...)
		}
	}
	return place.NewPool(list, c.Place)
}

// Spawned returns the command for a job that one of c's ranks has asked for. It keeps the options that
// are not about c's own ranks. The pool gives hosts to the programs that name none.
func (c *Command) Spawned(request pmi.Spawn, pool *place.Pool) (*Command, error) {
	spawned := &Command{
		Env: c.Env, Bind: bind.Options{Report: c.Bind.Report}, Launch: c.Launch, Format: c.Format,
		Universe: c.Universe, Grace: c.Grace,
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
		var err error
		switch {
		case wanted.Hosts != "":
			if program.Hosts, err = hosts.Parse(wanted.Hosts); err != nil {
				err = fmt.Errorf("the info key host: %w", err)
			}
		case wanted.HostFile != "":
			if program.Hosts, err = hosts.ReadFile(proc.Within(request.Dir, wanted.HostFile)); err != nil {
				err = fmt.Errorf("the info key hostfile: %w", err)
			}
		default:
			program.Hosts, err = pool.Take(wanted.Ranks)
		}
		if err != nil {
			return nil, err
		}
		spawned.Programs = append(spawned.Programs, program)
	}
	return spawned, nil
}
