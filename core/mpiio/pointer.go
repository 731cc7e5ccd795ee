package mpiio

import (
	"cmp"

	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// Position implements MPI_File_get_position.
func (f *File) Position() (int64, error) { return f.view.etypes(f.position), f.checkSeekable() }

// MoveTo implements MPI_File_seek.
func (f *File) MoveTo(offset int64, whence int) error { return f.seek(&f.position, offset, whence) }

func (f *File) seek(pointer *int64, offset int64, whence int) error {
	from, err := int64(0), f.checkSeekable()
	switch {
	case err != nil, whence == std.SEEK_SET:
	case whence == std.SEEK_CUR:
		from = *pointer
	case whence == std.SEEK_END:
		from, err = f.end()
	default:
		err = f.refuse(std.ERR_ARG, "whence", "it is none of MPI_SEEK_SET, MPI_SEEK_CUR and MPI_SEEK_END")
	}
	if err == nil {
		from, err = f.moved(from, offset)
	}
	if err == nil {
		*pointer = from
	}
	return err
}

// SharedPosition implements MPI_File_get_position_shared.
func (f *File) SharedPosition() int64 {
	position := int64(-1)
	f.shared.claim(0, func(at int64) { position = at })
	f.engine.Wait(func() bool { return position >= 0 })
	return f.view.etypes(position)
}

// MoveSharedTo implements MPI_File_seek_shared.
func (f *File) MoveSharedTo(offset int64, whence int) (err error) {
	f.shared.waitIdle()
	if err := cmp.Or(f.agreeOn(nil, offset, "offset"), f.agreeOn(nil, int64(whence), "whence")); err != nil {
		return err
	}
	if f.isCoordinator() {
		err = f.seek(&f.shared.position, offset, whence)
	}
	return f.agree(err)
}

// claimInOrder moves the shared pointer past all ranks' bytes, and returns where this rank's n start.
func (f *File) claimInOrder(n int64) (int64, error) {
	f.shared.waitIdle()
	sizes, start := make([]int64, f.Comm.Size()), make([]int64, 1)
	sum := func(sizes []int64) (total int64) {
		for _, size := range sizes {
			total += min(size, maxOffset+1-total) // it stops where no file reaches
		}
		return total
	}
	err := f.Comm.Perform(func(s *sched.Schedule) {
		own := comm.Data(s, []int64{n})
		coll.Allgather(s.Local(), own, comm.Data(s, sizes).Slice(0, own.Count))
		s.Later(func() {
			if f.isCoordinator() {
				start[0] = f.shared.advance(sum(sizes))
			}
		})
		coll.Bcast(s.Local(), comm.Data(s, start), coordinator)
	})
	if err == nil && sum(sizes) > maxOffset-start[0] {
		return 0, f.outsideAnyFile()
	}
	return start[0] + sum(sizes[:f.Comm.Rank]), err
}

// The shared pointer is a number in the coordinator's memory, so it needs neither a file of its own nor the
// file system's locks.
type sharedPointer struct {
	service
	position int64 // on the coordinator
}

// advance stays put rather than pass the end of any file. The access is then refused.
func (s *sharedPointer) advance(bytes int64) (from int64) {
	if from = s.position; bytes <= maxOffset-from {
		s.position += bytes
	}
	return from
}

func (s *sharedPointer) serve(_ int32, q query, answer func(int64)) { answer(s.advance(q[0])) }

func (s *sharedPointer) claim(bytes int64, granted func(position int64)) {
	s.call(query{bytes}, granted)
}
