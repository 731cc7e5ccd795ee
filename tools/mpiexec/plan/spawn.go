package plan

import (
	"bufio"
	"encoding/gob"
	"os"
	"slices"
	"strings"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/pmiserver"
)

// Flag is the only argument of an mpiexec that reads its Plan from stdin, where another mpiexec writes it.
const Flag = "--dunlin-spawned"

// Read returns the plan of a spawned job. After Flag, stdin has the plan itself. After pmi.SpawnFlag, it has the
// request of a rank that no mpiexec of Dunlin's has started.
func Read(flag string) (*Plan, error) {
	if flag == Flag {
		p := new(Plan)
		return p, gob.NewDecoder(os.Stdin).Decode(p)
	}
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // one that is cut short does not parse, or finds no parent
	m, err := pmi.Parse(strings.TrimSpace(line))
	if err != nil {
		return nil, err
	}
	request, err := pmi.ParseSpawn(m)
	if err != nil {
		return nil, err
	}
	parent, err := fromEnvironment()
	if err != nil {
		return nil, err
	}
	child, _, err := parent.Child(request)
	return child, err
}

// fromEnvironment stands in for the plan of a job that another launcher runs. There is no command line, but the variables count.
func fromEnvironment() (*Plan, error) {
	command, err := cmdline.Parse([]string{"parent"}, os.Getenv)
	if err != nil {
		return nil, err
	}
	p := &Plan{Command: command, Pool: place.NewPool(command.Hosts, command.Place)}
	// That launcher may have left its whole job's CPUs in a variable, and the children get only the parent's.
	options, allowed := &command.Bind, procfs.AllowedCPUs()
	if options.Only = slices.DeleteFunc(options.Only, func(id int) bool { return !slices.Contains(allowed, id) }); len(options.Only) == 0 {
		options.Only = nil
	}
	AllowCounting(command)
	return p, nil
}

// Child returns the plan for a job that one of p's ranks has asked for, and the hosts that it adds to the pool.
func (p *Plan) Child(request pmi.Spawn) (*Plan, hosts.List, error) {
	command, added, err := p.Command.Spawned(request, p.Pool.Clone())
	if err != nil {
		return nil, nil, err
	}
	child := &Plan{Command: command, Pool: p.Pool.Clone(), Dir: request.Dir, Origin: pmiserver.Origin{Name: request.Name, ParentPort: request.Port}}
	if child.Pool.Add(added) != nil {
		command.Universe = max(command.Universe, child.Pool.Slots())
	}
	for _, program := range request.Programs {
		child.AppNums = append(child.AppNums, program.AppNum)
	}
	if child.Layout, err = command.Layout(os.Getenv); err == nil && command.ShowMap {
		command.Warnings = append(command.Warnings, strings.Split(strings.TrimSpace(child.Layout.String()), "\n")...)
	}
	return child, added, err
}
