// Package environment has the calls about the process and its host: names, memory and the ABI.
package environment

import (
	"os"
	"strconv"
	"strings"

	"dunlin/core/info"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	lenience *lenience.Policy

	processorName *string
	allocations   allocations
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, policy *lenience.Policy) Part {
	return Part{inst: inst, objects: objects, lenience: policy}
}

// Describe returns how the process was started. The job is known only after MPI_Init.
func (p *Part) Describe(withJob bool) *info.Info {
	described := info.New()
	set := func(key, value string) {
		if value != "" {
			_ = described.Set(key, value) // one that is too long is left out
		}
	}
	if len(os.Args) > 0 {
		set("command", os.Args[0])
		set("argv", strings.Join(os.Args[1:], " "))
	}
	host, _ := os.Hostname()
	set("host", host)
	directory, _ := os.Getwd()
	set("wdir", directory)
	if withJob {
		// It counts the ranks of this program alone, which few launchers tell.
		if ranks := p.inst.Connection.Job.Facts().AppSize; ranks > 0 {
			set("maxprocs", strconv.Itoa(ranks))
		}
		level, _ := p.inst.QueryThread()
		set("thread_level", instance.ThreadLevels[level])
	}
	return described
}

// GetProcessorName implements MPI_Get_processor_name. The name need not resolve.
func (p *Part) GetProcessorName() (string, error) {
	if p.processorName == nil {
		name, err := os.Hostname()
		if err != nil {
			return "", err
		}
		p.processorName = &name
	}
	return *p.processorName, nil
}

// InfoCreateEnv implements MPI_Info_create_env.
func (p *Part) InfoCreateEnv() (*object.Info, error) {
	return p.objects.NewInfo(p.Describe(false)), nil
}
