package bind

import (
	"dunlin/capi/frame"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A statusLayout says where the fields of an ABI's MPI_Status are.
type statusLayout struct {
	size uintptr
	// countFirst is set for MPICH's: the count's low half, and then its high half above the bit for
	// cancelled. Otherwise the public fields are followed by Open MPI's, which are free in the standard ABI.
	countFirst bool
}

var (
	mpichStatus    = statusLayout{size: 20, countFirst: true}
	openmpiStatus  = statusLayout{size: 24}
	standardStatus = statusLayout{size: 32}
)

type publicStatus struct{ source, tag, err int32 }

type countFirstStatus struct {
	low, highAndCancelled uint32
	publicStatus
}

type countLastStatus struct {
	publicStatus
	cancelled int32
	low, high uint32 // Fortran's array and the standard ABI's status are not aligned for more
}

// load leaves the source, tag and error in the ABI's numbering, since the core never reads them.
func (l *statusLayout) load(addr uintptr) request.Status {
	var public *publicStatus
	var bytes int64
	var cancelled bool
	if l.countFirst {
		s := mem.At[countFirstStatus](addr)
		public, bytes, cancelled = &s.publicStatus, int64(s.highAndCancelled>>1)<<32|int64(s.low), s.highAndCancelled&1 != 0
	} else {
		s := mem.At[countLastStatus](addr)
		public, bytes, cancelled = &s.publicStatus, int64(s.high)<<32|int64(s.low), s.cancelled != 0
	}
	return request.Status{Source: public.source, Tag: public.tag, Bytes: bytes, StatusNotes: request.StatusNotes{Error: int(public.err), Cancelled: cancelled}}
}

// store is the inverse of load.
func (l *statusLayout) store(addr uintptr, s request.Status) {
	public := l.storeCount(addr, s.Bytes, uint32(number(s.Cancelled)))
	public.source, public.tag = s.Source, s.Tag
	if s.HasError {
		public.err = int32(s.Error)
	}
}

// storeCount fills in the private fields, and returns the others.
func (l *statusLayout) storeCount(addr uintptr, bytes int64, cancelled uint32) *publicStatus {
	if l.countFirst {
		s := mem.At[countFirstStatus](addr)
		s.low, s.highAndCancelled = uint32(bytes), uint32(bytes>>32<<1)|cancelled
		return &s.publicStatus
	}
	s := mem.At[countLastStatus](addr)
	s.cancelled, s.low, s.high = int32(cancelled), uint32(bytes), uint32(bytes>>32)
	return &s.publicStatus
}

// putStatus stores a status that the core has made.
func (b *Binding) putStatus(addr int64, s request.Status) {
	public := b.status.storeCount(uintptr(addr), s.Bytes, uint32(number(s.Cancelled)))
	public.source, public.tag = s.Source, s.Tag
	if s.Source|s.Tag < 0 && !s.Verbatim {
		public.source, public.tag = b.ranks.fromCore(s.Source), b.tags.fromCore(s.Tag)
	}
	if s.HasError {
		if public.err = std.SUCCESS; s.Error != std.SUCCESS { // which is 0 in every ABI
			public.err = int32(b.dialects[frame.C].fromCore(setError, int64(s.Error)))
		}
	}
}

// putStatuses is putStatus for each element. Its first loop makes no call, and so keeps everything in registers.
func (b *Binding) putStatuses(addr int64, statuses []request.Status) {
	at, failures := uintptr(addr), 0
	for i := range statuses {
		s := &statuses[i]
		source, tag := s.Source, s.Tag
		if source|tag < 0 && !s.Verbatim {
			source, tag = b.ranks.fromCore(source), b.tags.fromCore(tag)
		}
		public := b.status.storeCount(at, s.Bytes, uint32(number(s.Cancelled)))
		public.source, public.tag = source, tag
		if s.HasError {
			public.err, failures = std.SUCCESS, failures|s.Error
		}
		at += b.status.size
	}
	if failures != 0 {
		for i, s := range statuses {
			b.putStatus(addr+int64(i)*int64(b.status.size), s)
		}
	}
}
