package dynamic

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/boot/pmi"
	"dunlin/core/dyn"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A command is the root's arguments for one program.
type command struct {
	args     []string
	maxProcs int
	hints    *object.Info
}

// CommSpawn implements MPI_Comm_spawn.
func (p *Part) CommSpawn(program args.AtRoot[string], arguments args.AtRoot[[]string], maxProcs int, hints handle.ID, root int, c *object.Comm) (*object.Comm, []int, error) {
	return p.spawn(root, c, func() ([]command, error) {
		name, nameErr := program()
		args, argsErr := arguments()
		given, err := p.objects.FindHints(hints)
		if name == "" {
			err = errs.Arg(std.ERR_ARG, "command", "it must name a program")
		}
		return []command{{slices.Concat([]string{name}, args), maxProcs, given}}, errs.First(nameErr, argsErr, err)
	})
}

// CommSpawnMultiple implements MPI_Comm_spawn_multiple.
func (p *Part) CommSpawnMultiple(count int, programs args.ArrayAtRoot[string], arguments args.ArrayAtRoot[[]string], maxProcs args.ArrayAtRoot[int],
	hints args.ArrayAtRoot[*object.Info], root int, c *object.Comm,
) (*object.Comm, []int, error) {
	return p.spawn(root, c, func() ([]command, error) {
		if count < 1 || count > dyn.MaxRanks {
			return nil, errs.Arg(std.ERR_ARG, "count", "it must be from 1 to %d", dyn.MaxRanks)
		}
		names, namesErr := programs(count)
		args, argsErr := arguments(count)
		sizes, sizesErr := maxProcs(count)
		given, hintsErr := hints(count)
		if err := errs.First(namesErr, argsErr, sizesErr, hintsErr); err != nil {
			return nil, err
		}
		commands := make([]command, count)
		for i := range commands {
			commands[i] = command{slices.Concat(names[i:i+1], args[i]), sizes[i], given[i]}
		}
		return commands, nil
	})
}

// spawn also returns an error class for each process that was asked for.
func (p *Part) spawn(root int, c *object.Comm, read func() ([]command, error)) (*object.Comm, []int, error) {
	if err := c.CheckRoot(root); err != nil {
		return nil, nil, err
	}
	var programs []pmi.Program
	var classes []int
	var refusal, err error
	if int(c.Rank) == root {
		var commands []command
		if commands, err = read(); err == nil {
			classes, err = countProcesses(commands)
		}
		if err == nil {
			programs, refusal = p.planPrograms(commands, classes)
		}
	}
	if classes, err = dyn.FromRoot(c.Comm, root, classes, err); err != nil {
		return nil, nil, err
	}
	made, err := p.joinJob(c, root, func(ours []byte) ([]byte, error) {
		if refusal != nil {
			return nil, refusal
		}
		return p.inst.Directory.Spawn(programs, p.inst.Host.Launcher, ours)
	})
	if err != nil {
		classes = slices.Repeat([]int{std.ERR_SPAWN}, len(classes))
	}
	return made, classes, err
}

// countProcesses returns a place for each one's error class.
func countProcesses(commands []command) ([]int, error) {
	total := 0
	for _, c := range commands {
		if total += c.maxProcs; c.maxProcs < 0 || total > dyn.MaxRanks {
			return nil, errs.Arg(std.ERR_ARG, "maxprocs", "no number may be negative, and a job can have at most %d ranks", dyn.MaxRanks)
		}
	}
	if total == 0 {
		return nil, errs.Arg(std.ERR_ARG, "maxprocs", "at least one process must be asked for")
	}
	return make([]int, total), nil
}

// planPrograms marks the processes that it leaves out.
func (p *Part) planPrograms(commands []command, classes []int) (programs []pmi.Program, _ error) {
	room := p.inst.Connection.Job.UniverseSize() - p.inst.Connection.Job.Size()
	for i, c := range commands {
		program, err := dyn.Plan(c.args, c.maxProcs, i, room, c.hints.Hint)
		if err != nil {
			return nil, err
		}
		for left := program.Ranks; left < c.maxProcs; left++ {
			classes[left] = std.ERR_SPAWN
		}
		if classes = classes[c.maxProcs:]; program.Ranks > 0 {
			programs = append(programs, program)
		}
		if room > 0 {
			room = max(room-program.Ranks, 1)
		}
	}
	if programs == nil {
		return nil, errs.New(std.ERR_SPAWN, "the info key soft leaves no process to start")
	}
	return programs, nil
}
