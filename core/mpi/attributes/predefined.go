package attributes

import (
	"math"

	"dunlin/core/attr"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// DefinePredefined defines the keys of the standard's attributes. lastUsedCode is the value of MPI_LASTUSEDCODE.
func (p *Part) DefinePredefined(lastUsedCode *attr.Value) {
	define := func(id handle.ID, value *attr.Value) {
		p.objects.Keys.Define(id, &attr.Key{ID: id, Kind: handle.Comm, Predefined: value})
	}
	define(std.TAG_UB, &attr.Value{Form: attr.Integer, Word: math.MaxInt32})
	define(std.HOST, &attr.Value{Form: attr.Rank, Word: std.PROC_NULL})
	define(std.IO, &attr.Value{Form: attr.Rank, Word: std.ANY_SOURCE})
	define(std.WTIME_IS_GLOBAL, &attr.Value{Form: attr.Integer})
	define(std.LASTUSEDCODE, lastUsedCode)
	// What the launcher does not know stays unset.
	var number, universe *attr.Value
	facts := p.inst.Connection.Job.Facts()
	if facts.AppNum >= 0 {
		number = &attr.Value{Form: attr.Integer, Word: int64(facts.AppNum)}
	}
	if facts.UniverseSize > 0 {
		universe = &attr.Value{Form: attr.Integer, Word: int64(max(facts.UniverseSize, facts.Size))}
	}
	define(std.APPNUM, number)
	define(std.UNIVERSE_SIZE, universe)
	for id := handle.ID(std.WIN_BASE); id <= std.WIN_MODEL; id++ {
		p.objects.Keys.Define(id, &attr.Key{ID: id, Kind: handle.Win})
	}
}
