package job

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"slices"

	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/local"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/remote"
)

// setup creates the job's output files, and returns the Setup of the whole tree.
func (h *head) setup() (message.Setup, error) {
	job, layout := h.describeJob(), h.plan.Layout
	all := make([]message.Host, len(layout.Hosts))
	for i, placed := range layout.Hosts {
		all[i] = message.Host{Host: placed, Index: i}
		for _, r := range placed.Ranks {
			job.AppSizes[r.Program]++
			if err := h.output.Redirect(i, r.Number); err != nil {
				return message.Setup{}, err
			}
		}
	}
	if err := h.createProfile(job.Command.Profile); err != nil {
		return message.Setup{}, err
	}
	if len(all) == 1 && all[0].Local {
		all[0].Name = hosts.Self()
		return message.Setup{Job: job, Host: all[0]}, nil
	}

	setup := message.Setup{Job: job, Host: message.Host{Index: message.NoHost}}
	names, err := job.Command.Launch.Resolve(layout.HostNames(), os.Getenv)
	if err != nil {
		return setup, err
	}
	// Under Slurm every rank belongs in the step, which Slurm accounts for, limits and signals.
	inStep := job.Command.Launch.Method == remote.Slurm
	job.Inheritance = proc.CurrentInheritance(!inStep)
	for i, host := range all {
		switch host.Name = names[i]; {
		case inStep && !hosts.IsCaller(host.User):
			return setup, fmt.Errorf("srun cannot start ranks as %s: leave the user out, or use -launcher ssh", host.Login())
		case inStep:
			host.User = ""
			setup.Below = append(setup.Below, host)
		case host.Local:
			host.Name = hosts.Self()
			setup.Host = host
		default:
			setup.Below = append(setup.Below, host)
		}
	}
	return setup, nil
}

// describeJob leaves it to the caller to count AppSizes.
func (h *head) describeJob() *message.Job {
	p := h.plan
	job := &message.Job{
		Command: *p.Command, ID: rand.Text(), Size: p.Layout.Size, AppSizes: make([]int, len(p.Command.Programs)), AppNums: p.AppNums,
		Mapping: p.Layout.Mapping(), Env: os.Environ(), Dir: cmp.Or(p.Dir, workingDirectory()), Terminal: h.output.Terminal(), Origin: p.Origin,
	}
	command := &job.Command
	command.Format, command.Hosts, command.Programs = h.format(), nil, slices.Clone(command.Programs)
	for i := range command.Programs {
		if command.Programs[i].Hosts = nil; p.AppNums == nil {
			job.AppNums = append(job.AppNums, i)
		}
	}
	return job
}

func (h *head) format() relay.Format {
	if name := h.plan.Origin.Name; name != "" {
		return h.plan.Command.Format.ForJob(name)
	}
	return h.plan.Command.Format
}

// workingDirectory is a path that other hosts can use, unless the directory has been deleted.
func workingDirectory() string {
	if here, err := os.Getwd(); err == nil {
		return here
	}
	return local.DeletedDirectory
}
