// Package object has the objects that a program holds handles to, and their tables. It makes and frees them,
// and knows which error handler each has. Requests are apart, in core/request.
package object

import (
	"slices"

	"dunlin/core/attr"
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/std"
	"dunlin/fabric/sys/freelist"
)

// Tables holds a rank's objects.
type Tables struct {
	inst *instance.Instance

	Comms       handle.Table[Comm]
	Groups      handle.Table[Group]
	Datatypes   handle.Table[Datatype]
	Ops         handle.Table[Op]
	Messages    handle.Table[Message]
	Infos       handle.Table[Info]
	Errhandlers handle.Table[Errhandler]
	Wins        handle.Table[Win]
	Files       handle.Table[File]
	Keys        handle.Table[attr.Key]
	Sessions    handle.Table[Session]
	all         []handle.Tracked

	// World and Self exist once the fabrics are open. They have handles only between MPI_Init and MPI_Finalize.
	World, Self *Comm
	nullFile    *File

	freeGroups   freelist.List[Group]
	freeInfos    freelist.List[Info]
	freeHandlers freelist.List[Errhandler]
	freeKeys     freelist.List[attr.Key]
	freeOps      freelist.List[Op]
	freeMessages freelist.List[Message]
	typePool     typePool
	unnamed      map[*datatype.Type]*Datatype // the handles of predefined types that have no constant
}

// Open prepares tables that are still zero, with the objects that exist before MPI is started.
func (p *Tables) Open(inst *instance.Instance) {
	p.inst = inst
	addTable(p, &p.Comms, handle.Comm, "communicator", std.COMM_NULL, std.ERR_COMM)
	addTable(p, &p.Groups, handle.Group, "group", std.GROUP_NULL, std.ERR_GROUP)
	addTable(p, &p.Datatypes, handle.Datatype, "datatype", std.DATATYPE_NULL, std.ERR_TYPE)
	addTable(p, &p.Ops, handle.Op, "operation", std.OP_NULL, std.ERR_OP)
	addTable(p, &p.Messages, handle.Message, "message", std.MESSAGE_NULL, std.ERR_REQUEST)
	addTable(p, &p.Infos, handle.Info, "info object", std.INFO_NULL, std.ERR_INFO)
	addTable(p, &p.Errhandlers, handle.Errhandler, "error handler", std.ERRHANDLER_NULL, std.ERR_ARG)
	addTable(p, &p.Wins, handle.Win, "window", std.WIN_NULL, std.ERR_WIN)
	addTable(p, &p.Files, handle.File, "file", std.FILE_NULL, std.ERR_FILE)
	addTable(p, &p.Keys, handle.Keyval, "keyval", std.KEYVAL_INVALID, std.ERR_KEYVAL)
	addTable(p, &p.Sessions, handle.Session, "session", std.SESSION_NULL, std.ERR_SESSION)
	p.defineErrhandlers()
	p.defineNullFile()
	p.Infos.Define(std.INFO_ENV, &Info{id: std.INFO_ENV})
}

func addTable[T any](p *Tables, table *handle.Table[T], number uint8, noun string, null handle.ID, class int) {
	table.Kind = handle.Kind{Number: number, Noun: noun, Null: null, Class: class}
	p.all = append(p.all, table)
}

// All returns every table.
func (p *Tables) All() []handle.Tracked { return slices.Clone(p.all) }

// DefineConstants defines the predefined objects that need no other rank.
func (p *Tables) DefineConstants() {
	p.defineDatatypes()
	p.defineOps()
	p.Groups.Define(std.GROUP_EMPTY, &Group{id: std.GROUP_EMPTY, Group: group.New(nil)})
	p.Messages.Define(std.MESSAGE_NO_PROC, &Message{id: std.MESSAGE_NO_PROC})
}

// recycle keeps a few freed objects to use again, and reports whether it has kept this one. It keeps none
// while another thread may be waiting in a call that was given its handle.
func recycle[T any](p *Tables, list *freelist.List[T], object *T) bool {
	const most = 16
	if len(*list) == most || p.inst.Threaded() {
		return false
	}
	list.Put(object)
	return true
}
