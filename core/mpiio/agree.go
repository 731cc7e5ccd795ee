package mpiio

import (
	"cmp"
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// An agreement is what the ranks know once they have compared their errors and a value.
type agreement struct {
	err  error // this rank's own, or else that of the lowest rank that has one
	same bool  // all gave the same value
}

// An errorReport carries an error to the other ranks.
type errorReport struct {
	class int32
	text  [unix.PathMax + 512]byte
}

// schedule writes the steps that fill the agreement in. No rank gets through them before all have begun.
func (v *agreement) schedule(t sched.Team, own error, value int64) {
	votes := []int64{0, value, ^value}
	if v.err = own; own != nil {
		votes[0] = int64(t.Size - t.Rank)
	}
	all := comm.Data(t.Schedule, votes)
	all.Count, all.Type = int64(len(votes)), datatype.Predefined(std.INT64_T)
	coll.Allreduce(t, all, all, op.Predefined(std.MAX))
	t.Later(func() {
		if v.same = votes[1] == ^votes[2]; votes[0] != 0 {
			v.scheduleReport(t, t.Size-int(votes[0]))
		}
	})
}

func (v *agreement) scheduleReport(t sched.Team, failedRank int) {
	r := make([]errorReport, 1)
	if t.Rank == failedRank {
		r[0].class = int32(errs.Class(v.err))
		copy(r[0].text[:], v.err.Error())
	}
	coll.Bcast(t, comm.Data(t.Schedule, r), failedRank)
	t.Later(func() {
		v.err = cmp.Or(v.err, errs.New(int(r[0].class), "on rank %d of the file's group: %s", failedRank, unix.ByteSliceToString(r[0].text[:])))
	})
}

func (f *File) compare(own error, value int64) agreement {
	var v agreement
	err := f.Comm.Perform(func(s *sched.Schedule) { v.schedule(s.Local(), own, value) })
	return agreement{cmp.Or(v.err, err), v.same}
}

// agree makes one rank's failure everyone's.
func (f *File) agree(own error) error { return f.compare(own, 0).err }

// agreeOn also refuses an argument that differs between the ranks.
func (f *File) agreeOn(own error, value int64, name string) error {
	v := f.compare(own, value)
	if v.err == nil && !v.same {
		return f.refuse(std.ERR_NOT_SAME, name, "it must be the same on every rank")
	}
	return v.err
}

// broadcast gives every rank the coordinator's value.
func broadcast[T any](f *File, value T) (T, error) {
	values := []T{value}
	err := f.Comm.Perform(func(s *sched.Schedule) { coll.Bcast(s.Local(), comm.Data(s, values), coordinator) })
	return values[0], err
}

// allreduceOr gives every rank the bits that any has.
func (f *File) allreduceOr(bits int64) (int64, error) {
	values := []int64{bits}
	err := f.Comm.Perform(func(s *sched.Schedule) {
		all := comm.Data(s, values)
		all.Count, all.Type = 1, datatype.Predefined(std.INT64_T)
		coll.Allreduce(s.Local(), all, all, op.Predefined(std.BOR))
	})
	return values[0], err
}

// refuse returns an error that blames a parameter, or none, and names the file.
func (f *File) refuse(class int, name, format string, args ...any) error {
	return errs.Arg(class, name, "%s (file %q)", fmt.Sprintf(format, args...), f.name)
}
