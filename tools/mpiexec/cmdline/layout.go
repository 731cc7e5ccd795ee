package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
)

// Layout places the ranks, on a scheduler's hosts if the command names none. It may add to the warnings.
func (c *Command) Layout(getenv func(string) string) (layout *place.Layout, err error) {
	common := c.Hosts
	if common == nil && slices.ContainsFunc(c.Programs, func(p Program) bool { return p.Hosts == nil }) {
		if common, err = hosts.Allocated(getenv); err != nil {
			return nil, err
		}
		if size, _ := strconv.Atoi(getenv("SLURM_HET_SIZE")); size > 1 {
			c.warn("this Slurm job is heterogeneous, and only the hosts of SLURM_JOB_NODELIST are used: -hosts names others")
		}
	}
	if c.Ranked != nil {
		if common, err = c.rankedHosts(common); err != nil {
			return nil, err
		}
	}
	requests := make([]place.Request, len(c.Programs))
	for i, program := range c.Programs {
		requests[i] = c.request(program)
	}
	if layout, err = place.Plan(requests, common, c.withUnitCounts(c.Place, &c.Bind, true)); err != nil {
		return nil, err
	}
	c.warn(layout.Warnings...)
	for _, rank := range c.Stdin.Ranks {
		if rank >= layout.Size {
			return nil, fmt.Errorf("there is no rank %d to read stdin: the job has %d", rank, layout.Size)
		}
	}
	return layout, nil
}

func (c *Command) request(program Program) place.Request {
	request := place.Request{Ranks: program.Ranks, Hosts: program.Hosts}
	if program.Place != nil {
		request.Rules = new(c.withUnitCounts(*program.Place, c.Binding(&program), true))
	}
	return request
}

// Binding returns the options for a program's ranks. Programs that have the job's get the same pointer.
func (c *Command) Binding(program *Program) *bind.Options { return cmp.Or(program.Bind, &c.Bind) }

// Pool returns the hosts of a job that has been placed.
func (c *Command) Pool(getenv func(string) string) *place.Pool {
	list := c.Hosts
	if list == nil && slices.ContainsFunc(c.Programs, func(p Program) bool { return p.Hosts == nil }) {
		list, _ = hosts.Allocated(getenv) // Layout has read it
	}
	if list == nil && c.Ranked != nil {
		list, _ = c.rankedHosts(nil) // likewise
	}
	if list == nil {
		for _, program := range c.Programs {
			list = append(list, program.Hosts...)
		}
	}
	return place.NewPool(list, c.withUnitCounts(c.Place, &c.Bind, false))
}
