package mpiio

import (
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/datatype"
	"dunlin/core/mem"
	"dunlin/core/p2p"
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
	f.shared.settle()
	if err := f.agreeOn(nil, offset^int64(whence)<<48, "offset and whence"); err != nil {
		return err
	}
	if f.keeps() {
		err = f.seek(&f.shared.position, offset, whence)
	}
	return f.agree(err)
}

// claimInOrder moves the shared pointer past all ranks' bytes, and returns where this rank's n start.
func (f *File) claimInOrder(n int64) (int64, error) {
	f.shared.settle()
	sizes, start := make([]int64, f.Comm.Size()), make([]int64, 1)
	sum := func(sizes []int64) (total int64) {
		for _, size := range sizes {
			total += size
		}
		return total
	}
	err := f.Comm.Perform(func(s *sched.Schedule) {
		own := comm.Data(s, []int64{n})
		coll.Allgather(s.Local(), own, comm.Data(s, sizes).Slice(0, own.Count))
		s.Later(func() {
			if f.keeps() {
				start[0] = f.shared.advance(sum(sizes))
			}
		})
		coll.Bcast(s.Local(), comm.Data(s, start), keeper)
	})
	return start[0] + sum(sizes[:f.Comm.Rank]), err
}

// The shared pointer is a number in the keeper's memory, so it needs neither a file of its own nor the
// file system's locks. The others ask by message, which the keeper's service thread answers if it must.
type sharedPointer struct {
	file     *File
	position int64 // on the keeper

	claims           []claim // they go one at a time, which keeps their order
	question, answer word
}

type claim struct {
	bytes   int64
	granted func(position int64)
}

// A word is a message of one number.
type word struct {
	p2p.Request
	value [1]int64
}

func (w *word) between(f *File, rank int32, watcher p2p.Watcher) *p2p.Request {
	w.Address, w.Watcher = p2p.Address{Context: f.Comm.Context, Rank: rank}, watcher
	w.Buffer = datatype.Bytes(mem.Bytes(mem.Addr(w.value[:]), 8))
	return &w.Request
}

func (s *sharedPointer) advance(bytes int64) (from int64) {
	from, s.position = s.position, s.position+min(bytes, maxOffset-s.position)
	return from
}

func (s *sharedPointer) claim(bytes int64, granted func(position int64)) {
	if s.file.keeps() {
		granted(s.advance(bytes))
	} else if s.claims = append(s.claims, claim{bytes, granted}); len(s.claims) == 1 {
		s.ask()
	}
}

func (s *sharedPointer) settle() { s.file.engine.Wait(func() bool { return len(s.claims) == 0 }) }

// ask watches only the answer, since the question is out by then.
func (s *sharedPointer) ask() {
	s.question.value[0] = s.claims[0].bytes
	s.file.engine.Receive(s.answer.between(s.file, keeper, s))
	s.file.engine.Send(s.question.between(s.file, keeper, nil))
}

// RequestDone implements p2p.Watcher.
func (s *sharedPointer) RequestDone(*p2p.Request) { s.file.engine.Defer(s) }

// Run implements p2p.Task for an answer that has come.
func (s *sharedPointer) Run() {
	granted, position := s.claims[0].granted, s.answer.value[0]
	if s.claims = s.claims[1:]; len(s.claims) > 0 {
		s.ask()
	}
	granted(position)
	s.file.engine.Notify()
}

// Arrived implements p2p.Listener.
func (s *sharedPointer) Arrived(source, _ int32) {
	s.file.engine.Defer(&visit{file: s.file, source: source})
}

// A visit is the keeper's side of a claim.
type visit struct {
	word
	file   *File
	source int32
	heard  bool
}

// RequestDone implements p2p.Watcher.
func (v *visit) RequestDone(*p2p.Request) {
	v.heard = true
	v.file.engine.Defer(v)
}

// Run implements p2p.Task.
func (v *visit) Run() {
	if !v.heard {
		v.file.engine.Receive(v.between(v.file, v.source, v))
		return
	}
	v.value[0] = v.file.shared.advance(v.value[0])
	v.file.engine.Send(v.between(v.file, v.source, nil))
}
