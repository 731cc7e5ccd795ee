// Package core assembles one rank from its parts, and starts and ends it.
//
// Each function in tools/api/functions.txt is a method of Process or of one of its exported fields, where
// tools/gen finds it by name. Nothing here knows the program's ABI or language, and there is no global state.
package core

import (
	"time"

	"dunlin/core/args"
	"dunlin/core/diagnosis"
	"dunlin/core/failure"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/mpi/attributes"
	"dunlin/core/mpi/collective"
	"dunlin/core/mpi/comms"
	"dunlin/core/mpi/datatypes"
	"dunlin/core/mpi/dynamic"
	"dunlin/core/mpi/environment"
	"dunlin/core/mpi/errhandling"
	"dunlin/core/mpi/files"
	"dunlin/core/mpi/groups"
	"dunlin/core/mpi/infos"
	"dunlin/core/mpi/onesided"
	"dunlin/core/mpi/pt2pt"
	"dunlin/core/mpi/sessions"
	"dunlin/core/mpi/topology"
	"dunlin/core/mpit"
	"dunlin/core/object"
	"dunlin/core/request"
)

// A Process is one rank. Its methods, and those of its parts, need the lock.
type Process struct {
	// What the parts share. Each of these uses only those before it.
	instance.Instance
	Objects   object.Tables
	lenience  lenience.Policy
	Args      args.Checker
	Requests  request.Pool
	Failure   failure.Part
	Diagnosis diagnosis.Part

	// The calls, by chapter of the standard.
	PointToPoint pt2pt.Part
	Datatypes    datatypes.Part
	Groups       groups.Part
	Comms        comms.Part
	Attributes   attributes.Part
	Topology     topology.Part
	Environment  environment.Part
	Errors       errhandling.Part
	Infos        infos.Part
	Sessions     sessions.Part
	Dynamic      dynamic.Part
	OneSided     onesided.Part
	Files        files.Part
	Tool         mpit.Part
	Collectives  collective.Part // last, since it is large: a field beyond the first page costs a nil check

	staying bool // in the job after MPI_Finalize
	budget  int64
	spin    time.Duration
}

// New returns a process that has not called MPI_Init.
func New(host instance.Host) *Process {
	p := new(Process)
	inst, objects, policy, checker, requests := &p.Instance, &p.Objects, &p.lenience, &p.Args, &p.Requests
	inst.Open(host, p.Failure.Die)
	objects.Open(inst)
	p.lenience = lenience.New(inst, objects)
	p.Args = args.New(inst, objects)
	p.Requests = request.New(inst, objects)
	p.Failure = failure.New(inst, objects)
	p.Diagnosis = diagnosis.New(inst, objects, requests, &p.Failure)
	p.Failure.BeforeExit = p.Diagnosis.Aborting

	p.PointToPoint = pt2pt.New(inst, objects, checker, policy, requests)
	p.Collectives = collective.New(inst, objects, checker, policy, requests)
	p.Datatypes = datatypes.New(inst, objects, checker, policy)
	p.Groups = groups.New(inst, objects)
	p.Comms = comms.New(inst, objects, policy, requests, &p.Collectives, &p.Dynamic)
	p.Attributes = attributes.New(inst, objects, policy)
	p.Topology = topology.New(policy, &p.Comms)
	p.Environment = environment.New(inst, objects, policy)
	p.Errors = errhandling.New(objects, policy)
	p.Infos = infos.New(objects, policy)
	p.Sessions = sessions.New(inst, objects)
	p.Dynamic = dynamic.New(inst, objects)
	p.OneSided = onesided.New(inst, objects, checker, policy, requests)
	p.Files = files.New(inst, objects, checker, requests)
	p.Tool = mpit.New(inst, objects, requests)
	return p
}
