package handle

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/errs"
	"dunlin/core/std"
)

func newTable(number uint8) *Table[int] {
	return &Table[int]{Kind: Kind{Number: number, Noun: "thing", Null: 0x100, Class: std.ERR_COMM}}
}

func TestBadHandlesAreToldApart(t *testing.T) {
	table, other := newTable(1), newTable(2)
	predefined, live := new(int), new(int)
	table.Define(0x102, predefined)
	freed := table.Add(new(int))
	table.Remove(freed)
	reused := table.Add(live)

	require.Same(t, predefined, table.Get(0x102))
	require.Same(t, live, table.Get(reused))
	for id, cause := range map[ID]string{
		freed: "has been freed", 0x100: "null thing", 0x103: "no thing has", std.COMM_WORLD: "only between MPI_Init and MPI_Finalize", 0: "no thing has",
		other.Add(live): "no thing has", reused + 1: "no thing has", 0xffffffff: "no thing has",
	} {
		_, err := table.Find(id, "param")
		require.ErrorContains(t, err, cause, "%#x", id)
		require.Equal(t, std.ERR_COMM, errs.Class(err))
	}
}

func TestGenerationsWrapWithinTheirBits(t *testing.T) {
	table, object := newTable(3), new(int)
	first := table.Add(object)
	for id, round := first, 0; round < 40; round++ {
		table.Remove(id)
		next := table.Add(object)
		require.NotEqual(t, id, next)
		require.Equal(t, first, next&^generationMask)
		id = next
	}
}

func TestRunningOutIsAnMPIError(t *testing.T) {
	table, object := newTable(1), new(int)
	for range Max {
		table.Add(object)
	}
	defer func() { require.Equal(t, std.ERR_NO_MEM, errs.Class(recover().(error))) }()
	table.Add(object)
}
