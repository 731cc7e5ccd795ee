package check

import (
	"fmt"
	"strings"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/core/wire"
)

// A Kind is what a call does. Its blocking, nonblocking and persistent forms are one kind.
type Kind uint8

// The kinds, in an order that the methods below rely on.
const (
	message Kind = iota + wire.MessageCall
	Barrier
	Allreduce
	Bcast
	Reduce
	ReduceScatter
	Scan
	Exscan
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	Neighbors
	Finalize
	Release // of a window or file
	ReadAll
	WriteAll
	internal // the library's own exchange, in any other call
)

var kindNames = map[Kind]string{
	Barrier: "MPI_Barrier", Allreduce: "MPI_Allreduce", Bcast: "MPI_Bcast", Reduce: "MPI_Reduce", ReduceScatter: "MPI_Reduce_scatter",
	Scan: "MPI_Scan", Exscan: "MPI_Exscan", Gather: "MPI_Gather", Gatherv: "MPI_Gatherv", Scatter: "MPI_Scatter", Scatterv: "MPI_Scatterv",
	Allgather: "MPI_Allgather", Allgatherv: "MPI_Allgatherv", Alltoall: "MPI_Alltoall", Alltoallv: "MPI_Alltoallv",
	Neighbors: "a neighbourhood collective", message: "a send", 0: "a send",
	Finalize: "MPI_Finalize", Release: "MPI_Win_free or MPI_File_close", ReadAll: "a collective read", WriteAll: "a collective write",
	internal: "a collective call that manages a communicator, window or file",
}

// isInternal reports whether the messages are the library's own.
func (k Kind) isInternal() bool { return k >= Finalize }

// hasCounts reports whether the signature's root is a digest of counts.
func (k Kind) hasCounts() bool { return k == Allgatherv || k == ReduceScatter }

// movesBlocks reports whether a block can have more room than data, with nothing out of place.
func (k Kind) movesBlocks() bool { return k >= Gather && k <= Neighbors }

// oneWay reports whether a rank's part in the call can consist of sends alone.
func (k Kind) oneWay() bool {
	return k.skippable() || k >= Bcast && k <= Scatterv && k != ReduceScatter
}

// skippable reports whether a rank can be without data while others have some, and they cannot all know.
func (k Kind) skippable() bool {
	return k == Gatherv || k == Scatterv || k == Alltoallv || k == Neighbors
}

// hasRoot reports whether an intercommunicator's ranks can pass MPI_PROC_NULL.
func (k Kind) hasRoot() bool { return k == Bcast || k == Reduce || k >= Gather && k <= Scatterv }

const anySize = wire.AnySize

// mixed marks a signature's Type as a digest.
const mixed = 1 << 15

// typeCode returns a signature's Type for the first size bytes of a buffer of t.
func (m *Monitor) typeCode(t *datatype.Type, size int64) uint16 {
	switch {
	case size == 0:
		return 0
	case t.Basic() != nil && t.Basic().ID() != 0:
		return uint16(t.Basic().ID())
	case m.Thorough:
		return digestCode(t, size)
	}
	return 0
}

func digestCode(t *datatype.Type, size int64) uint16 { return mixed | uint16(t.Digest(size)>>49) }

// A typeMatch is how well the types of a send and a receive match.
type typeMatch uint8

const (
	same       typeMatch = iota // as far as is known
	compatible                  // against the standard, but every bit keeps its meaning
	different
)

// compareTypes takes the code of a message of the given size, and the type that receives it.
func compareTypes(code uint16, size int64, t *datatype.Type) typeMatch {
	if code == 0 || size == 0 {
		return same
	}
	theirs, ours := datatype.Predefined(int(code)), t.Basic()
	switch {
	case theirs == ours && ours != nil || code == std.PACKED || ours != nil && ours.ID() == std.PACKED:
		return same
	case isRaw(theirs) || isRaw(ours):
		return compatible
	case theirs == nil && digestCode(t, size) != code, theirs != nil && theirs.Digest(size) != t.Digest(size):
		return different
	case theirs != nil && ours != nil && ours.ID() != 0 && theirs.Kind() != datatype.Pair && ours.Kind() != datatype.Pair:
		return compatible
	}
	return same
}

// isRaw reports whether programs use a type for bytes of any kind.
func isRaw(t *datatype.Type) bool { return t != nil && t.Size() == 1 }

// combineAlike reports whether two ranks' reductions take the same bytes for the same numbers.
func combineAlike(a, b *wire.Signature) bool {
	ours, theirs := datatype.Predefined(int(a.Type)), datatype.Predefined(int(b.Type))
	if ours == nil || theirs == nil || a.Op == 0 || b.Op == 0 || a.Op == std.BAND || a.Op == std.BOR || a.Op == std.BXOR {
		return true
	}
	size := max(ours.Size(), theirs.Size())
	return ours.Digest(size) == theirs.Digest(size)
}

// amount describes data.
func amount(size int64, code uint16) string {
	switch t := datatype.Predefined(int(code)); {
	case t != nil && t.Size() > 0 && size%t.Size() == 0:
		return fmt.Sprintf("%d %v = %d bytes", size/t.Size(), t, size)
	case code&mixed != 0:
		return fmt.Sprintf("%d bytes of mixed types", size)
	}
	return fmt.Sprintf("%d bytes", size)
}

// arguments describes a collective call. The size is that of one message, or negative.
func arguments(s *wire.Signature, size int64) string {
	var parts []string
	switch kind := Kind(s.Call); {
	case kind == Finalize:
		return ""
	case kind == Barrier || kind.isInternal() && size < 0:
	case size >= 0:
		parts = append(parts, amount(size, s.Type))
	case s.Bytes() == anySize:
	case kind.hasCounts():
		parts = append(parts, amount(s.Bytes(), s.Type)+" in all")
	case kind.movesBlocks():
		parts = append(parts, amount(s.Bytes(), s.Type)+" for each rank")
	default:
		parts = append(parts, amount(s.Bytes(), s.Type))
	}
	if s.Op != 0 {
		parts = append(parts, "op="+std.HandleName(int(s.Op)))
	}
	if s.Root != wire.NoRoot && !Kind(s.Call).hasCounts() {
		parts = append(parts, fmt.Sprint("root=", s.Root))
	}
	return strings.Join(parts, ", ")
}
