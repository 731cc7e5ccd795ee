package mpiio

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/datatype"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A pattern is a datatype whose bytes ascend, and its model: the offset of each.
type pattern struct {
	*datatype.Type
	offsets []int64
	extent  int64
}

func drawPattern(random *rand.Rand, depth int) pattern {
	if depth == 0 {
		return pattern{bytesType, []int64{0}, 1}
	}
	old := drawPattern(random, depth-1)
	var lengths, starts []int64
	length, gap, regular := 1+random.Int64N(5), random.Int64N(4), random.IntN(2) == 0
	var p pattern
	for range 1 + random.IntN(4) {
		if !regular {
			length, gap = random.Int64N(5), random.Int64N(4)
		}
		lengths, starts = append(lengths, length), append(starts, p.extent+gap)
		p.offsets = append(p.offsets, old.tiled(p.extent+gap, 0, length*old.Size())...)
		p.extent += gap + length*old.extent
	}
	if len(p.offsets) == 0 {
		return old
	}
	p.extent += random.Int64N(3)
	p.Type = must(new(datatype.Type).AsResized(false, must(new(datatype.Type).AsHindexed(false, lengths, starts, old.Type).Build()), 0, p.extent).Build())
	return p
}

// tiled returns the offsets of n bytes from a position on, when the pattern repeats from disp.
func (p pattern) tiled(disp, position, n int64) (offsets []int64) {
	for i := position; i < position+n; i++ {
		offsets = append(offsets, disp+i/p.Size()*p.extent+p.offsets[i%p.Size()])
	}
	return offsets
}

// A share is one rank's part in an access.
type share struct {
	view, layout    pattern
	disp, offset    int64
	count           int64
	inFile, inStore []int64 // of each byte
	store           []byte
}

func drawShare(random *rand.Rand) share {
	s := share{view: drawPattern(random, random.IntN(4)), layout: drawPattern(random, random.IntN(3)), disp: random.Int64N(300), offset: random.Int64N(50)}
	s.count = random.Int64N(1+1500/s.layout.Size()) * min(random.Int64N(6), 1)
	s.inFile, s.inStore = s.view.tiled(s.disp, s.offset, s.count*s.layout.Size()), s.layout.tiled(0, 0, s.count*s.layout.Size())
	s.store = make([]byte, s.count*s.layout.extent)
	return s
}

func (s *share) move(f *File, kind Kind, blocking bool) (int64, error) {
	defer runtime.KeepAlive(s.store)
	f.mustView(s.disp, s.view.Type)
	data := datatype.Buffer{Addr: mem.Addr(s.store), Count: s.count, Type: s.layout.Type}
	if blocking {
		return f.perform(kind|At, s.offset, data)
	}
	return f.wait(f.begin(kind|At, s.offset, data))
}

func drawTeam(random *rand.Rand, seed uint64) team {
	switches := []string{"automatic", "enable", "enable", "disable"}
	return team{ranks: 1 + random.IntN(5), perHost: random.IntN(3), seed: seed, hints: map[string]string{
		"cb_buffer_size": fmt.Sprint(200 + random.IntN(3000)), "cb_nodes": fmt.Sprint(random.IntN(5)), "striping_unit": fmt.Sprint(random.IntN(500)),
		"romio_cb_write": switches[random.IntN(4)], "romio_cb_read": switches[random.IntN(4)], "romio_ds_read": switches[random.IntN(4)],
	}}
}

// stutter makes some system calls fall short, and interrupts others.
func stutter(t *testing.T, call *systemCall) {
	calls := 0
	replace(t, call, func(actual systemCall, fd int, p []byte, offset int64) (int, error) {
		switch calls++; calls % 7 {
		case 0:
			return -1, unix.EINTR
		case 3:
			p = p[:(len(p)+1)/2]
		}
		return actual(fd, p, offset)
	})
}

// written is what every rank writes at an offset, so that their overlaps have one outcome. It is never 0 or hole.
func written(offset int64) byte { return byte(1 + offset%251) }

const hole = 0xff

func TestAccessesFollowTheModel(t *testing.T) {
	stutter(t, &pread)
	stutter(t, &pwrite)
	path := newPath(t, nil)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, model := drawTeam(random, seed), slices.Repeat([]byte{hole}, random.IntN(6000))
		require.NoError(t, os.WriteFile(path, model, 0o600))
		var writes, reads []share
		for range m.ranks {
			s := drawShare(random)
			for i, offset := range s.inFile {
				model = append(model, make([]byte, max(0, offset+1-int64(len(model))))...)
				model[offset], s.store[s.inStore[i]] = written(offset), written(offset)
			}
			writes, reads = append(writes, s), append(reads, drawShare(random))
		}
		kind, name := []Kind{All, All, All, 0}[random.IntN(4)], []string{"", "ufs:", "nfs:"}[random.IntN(3)]+path
		m.run(t, name, std.MODE_RDWR, func(f *File, rank int) {
			blocking := (int(seed)+rank)%3 != 0
			n, err := writes[rank].move(f, Write|kind, blocking)
			assert.NoError(t, err)
			assert.EqualValues(t, len(writes[rank].inFile), n, "seed %d", seed)

			s := &reads[rank]
			want, found := make([]byte, len(s.store)), 0
			for ; found < len(s.inFile) && s.inFile[found] < int64(len(model)); found++ {
				want[s.inStore[found]] = model[s.inFile[found]]
			}
			n, err = s.move(f, Read|kind, blocking)
			assert.NoError(t, err)
			assert.EqualValues(t, found, n, "seed %d", seed)
			assert.Equal(t, want, s.store, "seed %d", seed)

			assert.NoError(t, f.MoveTo(0, std.SEEK_END))
			around := s.view.tiled(s.disp, max(f.position-1, 0), 2)
			assert.True(t, f.position == 0 && around[0] >= int64(len(model)) || around[0] < int64(len(model)) && around[1] >= int64(len(model)), "seed %d", seed)
		})
		require.Equal(t, model, must(os.ReadFile(path)), "seed %d", seed)
	}
}

func TestLargeScatteredAccessesGoInStages(t *testing.T) {
	const run, runs = 1000, 2500
	out, in := make([]byte, 2*run*runs), make([]byte, 2*run*runs)
	for i := range out {
		out[i] = written(int64(i)) * byte(1-i/run%2)
	}
	spaced := must(new(datatype.Type).AsVector(false, runs, run, 2*run, bytesType).Build())
	team{ranks: 1}.run(t, newPath(t, nil), std.MODE_RDWR, func(f *File, _ int) {
		for _, stride := range []int64{run, run + 7, run + 2*sievedGap} {
			clear(in)
			f.mustView(5, must(new(datatype.Type).AsVector(false, runs, run, stride, bytesType).Build()))
			assert.EqualValues(t, run*runs, must(f.perform(Write|At, 0, datatype.Buffer{Addr: mem.Addr(out), Count: 1, Type: spaced})))
			assert.EqualValues(t, run*runs, must(f.perform(Read|At, 0, datatype.Buffer{Addr: mem.Addr(in), Count: 1, Type: spaced})))
			assert.True(t, slices.Equal(out, in), "stride %d", stride)
		}
	})
}
