package sched_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/op"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/core/std"
)

func newSchedule(r p2ptest.Rank, tag int32) *sched.Schedule {
	s := new(sched.Schedule)
	s.Reset(r.Engine, r.World, tag)
	return s
}

type counter int

func (c *counter) ScheduleDone() { *c++ }

func TestStepsAfterAFenceSeeTheData(t *testing.T) {
	for seed := range uint64(8) {
		p2ptest.Run(2, seed, func(r p2ptest.Rank) {
			const size, runs = 5000, 3
			s, out, result := newSchedule(r, 0), make([]byte, size), make([]byte, size)
			var ended counter
			s.OnDone = &ended
			team, in := s.Local(), s.ScratchBytes(size)
			team.Send(datatype.Bytes(out), 1-team.Rank)
			team.Receive(in, 1-team.Rank)
			s.Fence()
			s.Reduce(op.Predefined(std.BOR), datatype.Bytes(out), in)
			s.Copy(datatype.Bytes(result), in)
			for run := range runs {
				copy(out, slices.Repeat([]byte{1 << team.Rank << run}, size))
				s.Start()
				r.Wait(s.Done)
				assert.NoError(t, s.Err())
				assert.Equal(t, slices.Repeat([]byte{3 << run}, size), result)
			}
			assert.EqualValues(t, runs, ended)
		})
	}
}

func TestSchedulesOverlapInAnyOrder(t *testing.T) {
	const ranks, schedules = 4, 6
	for seed := range uint64(8) {
		p2ptest.Run(ranks, seed, func(r p2ptest.Rank) {
			// Each schedule passes its tag down the line of ranks.
			var all []*sched.Schedule
			data := make([]byte, schedules)
			for i := range schedules {
				tag := (i + int(r.World.Rank)) % schedules
				team, token := newSchedule(r, int32(tag)).Local(), datatype.Bytes(data[tag:tag+1])
				if team.Rank == 0 {
					data[tag] = byte(tag)
				} else {
					team.Receive(token, team.Rank-1)
					team.Fence()
				}
				if team.Rank+1 < ranks {
					team.Send(token, team.Rank+1)
				}
				team.Start()
				all = append(all, team.Schedule)
			}
			for _, s := range all {
				r.Wait(s.Done)
			}
			assert.Equal(t, []byte{0, 1, 2, 3, 4, 5}, data)
		})
	}
}

func TestSubsetRenumbersRanks(t *testing.T) {
	members := []int32{3, 0, 2}
	p2ptest.Run(4, 0, func(r p2ptest.Rank) {
		if own := slices.Index(members, r.World.Rank); own >= 0 {
			team, data := newSchedule(r, 0).Subset(members, own), []byte{byte(r.World.Rank), 0xff}
			team.Send(datatype.Bytes(data[:1]), (own+1)%team.Size)
			team.Receive(datatype.Bytes(data[1:]), (own+2)%team.Size)
			team.Start()
			r.Wait(team.Done)
			assert.EqualValues(t, members[(own+2)%3], data[1])
		}
	})
}

func TestTooMuchDataIsAnError(t *testing.T) {
	p2ptest.Run(1, 0, func(r p2ptest.Rank) {
		message, copying := newSchedule(r, 0), newSchedule(r, 1)
		message.Local().Send(message.ScratchBytes(9), 0)
		message.Local().Receive(message.ScratchBytes(8), 0)
		copying.Copy(copying.ScratchBytes(8), copying.ScratchBytes(9))
		for _, s := range []*sched.Schedule{message, copying} {
			s.Start()
			r.Wait(s.Done)
			assert.Equal(t, std.ERR_TRUNCATE, errs.Class(s.Err()))
			assert.ErrorContains(t, s.Err(), "rank 0 sent 9 bytes where this rank expects 8")
		}
	})
}

func TestFirstErrorLastsForOneRun(t *testing.T) {
	p2ptest.Run(1, 0, func(r p2ptest.Rank) {
		first := errors.New("first")
		s, results := newSchedule(r, 0), []error{first, errors.New("second"), nil, nil}
		for range 2 {
			s.Call(func() (err error) {
				err, results = results[0], results[1:]
				return err
			})
		}
		for _, want := range []error{first, nil} {
			s.Start()
			assert.True(t, s.Done())
			assert.Equal(t, want, s.Err())
		}
		assert.Empty(t, results)
	})
}

func TestScratchFitsAnyLayout(t *testing.T) {
	for _, displacement := range []int64{-1000, -3, 0, 5, 1 << 40} {
		items, err := new(datatype.Type).AsHindexedBlock(datatype.Ordinary, 1, []int64{displacement, displacement + 31}, datatype.Predefined(std.BYTE)).Build()
		require.NoError(t, err)
		p2ptest.Run(1, 0, func(r p2ptest.Rank) {
			s, in, out := newSchedule(r, 0), []byte("abcd"), make([]byte, 4)
			scratch := s.Scratch(datatype.Buffer{Count: 2, Type: items})
			assert.Zero(t, scratch.Addr%16)
			s.Copy(scratch, datatype.Bytes(in))
			s.Copy(datatype.Bytes(out), scratch)
			s.Start()
			assert.Equal(t, in, out)
		})
	}
}
