package check

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A BufferUse is the program's memory that one operation may use, from its start until the program sees it end.
type BufferUse struct {
	Site    uint16
	context uint32
	regions []*region
}

type interval struct{ low, high uintptr }

type region struct {
	interval // from the first byte to the last
	data     datatype.Buffer
	use      *BufferUse
	written  bool
	sum      uint32     // of data that is only read
	exact    []interval // in order; nil until needed
}

// buffersInUse has the regions in use.
type buffersInUse struct{ read, written regions }

// regions are ordered by their low ends.
type regions struct {
	all     []*region
	longest uintptr
}

func (rs *regions) from(low uintptr) int {
	i, _ := slices.BinarySearchFunc(rs.all, low, func(r *region, low uintptr) int { return cmp.Compare(r.low, low) })
	return i
}

func (rs *regions) add(r *region) {
	rs.all, rs.longest = slices.Insert(rs.all, rs.from(r.low+1), r), max(rs.longest, r.high-r.low)
}

func (rs *regions) remove(r *region) {
	i := rs.from(r.low)
	i += slices.Index(rs.all[i:], r)
	if rs.all = slices.Delete(rs.all, i, i+1); len(rs.all) == 0 {
		rs.longest = 0
	}
}

// overlapping returns a region that shares a byte with r and is wanted.
func (rs *regions) overlapping(r *region, wanted func(*region) bool) *region {
	for _, other := range rs.all[rs.from(r.low-min(r.low, rs.longest)):rs.from(r.high)] {
		if other.high > r.low && wanted(other) && intersect(r.blocks(), other.blocks()) {
			return other
		}
	}
	return nil
}

// blocks returns none for data in so many pieces that the list would outgrow it.
func (r *region) blocks() []interval {
	const most = 1 << 20
	if r.exact == nil {
		for addr, size := range r.data.Runs {
			if r.exact = append(r.exact, interval{addr, addr + uintptr(size)}); len(r.exact) > most {
				r.exact = []interval{}
				break
			}
		}
		slices.SortFunc(r.exact, func(a, b interval) int { return cmp.Compare(a.low, b.low) })
	}
	return r.exact
}

func intersect(a, b []interval) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].high <= b[0].low:
			a = a[1:]
		case b[0].high <= a[0].low:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

func checksum(b datatype.Buffer) (sum uint32) {
	if whole, ok := b.Contiguous(); ok {
		return crc32.ChecksumIEEE(whole)
	}
	for addr, size := range b.Runs {
		sum = crc32.Update(sum, crc32.IEEETable, mem.Bytes(addr, int(size)))
	}
	return sum
}

func (f *BufferUse) region(b datatype.Buffer, written bool) *region {
	offset, length := b.Span()
	low := b.Addr + uintptr(offset)
	return &region{interval: interval{low, low + uintptr(length)}, data: b, use: f, written: written}
}

// BeginUse begins a use, unless it would share memory with another and one of them writes it.
// With inPlace, the operation may write what it reads.
func (m *Monitor) BeginUse(f *BufferUse, context uint32, reads, writes []datatype.Buffer, inPlace bool) error {
	f.context = context
	foreign := func(r *region) bool { return r.use != f }
	seen := map[datatype.Buffer]bool{}
	for i, b := range slices.Concat(writes, reads) {
		if b.Size() == 0 || inPlace && seen[b] {
			continue
		}
		seen[b] = true
		r := f.region(b, i < len(writes))
		other := m.written.overlapping(r, func(r *region) bool { return foreign(r) || !inPlace })
		if other == nil && r.written {
			other = m.read.overlapping(r, foreign)
		}
		if other != nil {
			err := m.raise(&problem{class: std.ERR_BUFFER, rule: "buffers in use%s overlap", context: context, parties: []party{m.user(other), m.user(r)}})
			if m.EndIfFailed(); err != nil {
				m.DropUse(f)
				return err
			}
		}
		if r.written {
			m.written.add(r)
		} else if m.written.overlapping(r, func(r *region) bool { return !foreign(r) }) == nil && len(r.blocks()) > 0 {
			r.sum = checksum(b)
			m.read.add(r)
		} else {
			continue
		}
		f.regions = append(f.regions, r)
	}
	return nil
}

func (m *Monitor) user(r *region) party {
	verb := "reads"
	if r.written {
		verb = "writes"
	}
	return party{process: m.Self, site: r.use.Site, name: "a call", details: fmt.Sprintf("%s %d bytes from %#x on", verb, r.data.Size(), r.low)}
}

// EndUse ends a use, and checks that the program has left alone what it was sending.
func (m *Monitor) EndUse(f *BufferUse) (err error) {
	defer m.DropUse(f)
	for _, r := range f.regions {
		if !r.written && checksum(r.data) != r.sum {
			defer m.EndIfFailed()
			return m.raise(&problem{class: std.ERR_BUFFER, rule: "a buffer was modified while it was being sent%s", context: f.context,
				parties: []party{m.user(r), {process: m.Self, site: m.Here(), name: "a call", details: "ends that operation"}}})
		}
	}
	return nil
}

// DropUse ends a use that the program will not see end.
func (m *Monitor) DropUse(f *BufferUse) {
	for _, r := range f.regions {
		if r.written {
			m.written.remove(r)
		} else {
			m.read.remove(r)
		}
	}
	f.regions = nil
}
