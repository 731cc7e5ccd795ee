package datatype

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	"pgregory.net/rapid"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func init() {
	must(0, flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")))
	must(0, flag.Set("rapid.checks", cmp.Or(os.Getenv("RAPID_CHECKS"), "1000")))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const form = Ordinary

func between(t *rapid.T, low, high int64, label string) int64 {
	return rapid.Int64Range(low, high).Draw(t, label)
}

// drawType nests up to three constructors, as far as the model stays small.
func drawType(t *rapid.T) sample { return drawNested(t, 3) }

func drawNested(t *rapid.T, depth int) sample {
	if depth == 0 {
		ids := slices.Concat(slices.Sorted(maps.Keys(modelScalars)), slices.Sorted(maps.Keys(pairMaps)))
		id := rapid.SampledFrom(ids).Draw(t, "predefined")
		if pair, ok := pairMaps[id]; ok {
			return sample{Predefined(id), pair}
		}
		return sample{Predefined(id), typeMap{{id, 0}}}
	}
	old := drawNested(t, depth-1)
	if len(old.model) > 60 {
		return old
	}
	switch between(t, 0, 8, "constructor") {
	case 0:
		return drawList(t, old)
	case 1:
		return drawVector(t, old)
	case 2:
		return drawStruct(t, old, depth)
	case 3:
		lb, extent := between(t, -16, 16, "lb"), between(t, -24, 64, "extent")
		return sample{must(Resized(form, old.Type, lb, extent)), old.model.resized(lb, extent)}
	case 4:
		return drawSubarray(t, old)
	case 5:
		return drawDarray(t, old)
	case 6:
		count := between(t, 0, 9, "count")
		return sample{must(Contiguous(form, count, old.Type)), old.model.block(count, 0)}
	case 7:
		return sample{Dup(old.Type), old.model}
	}
	return old
}

func drawVector(t *rapid.T, old sample) (s sample) {
	count, length, stride := (between(t, 0, 9, "count")+3)%10, (between(t, 0, 3, "length")+1)%4, between(t, -6, 6, "stride")
	if rapid.Bool().Draw(t, "in bytes") {
		stride *= 7
		s.Type = must(Hvector(form, count, length, stride, old.Type))
	} else {
		s.Type = must(Vector(form, count, length, stride, old.Type))
		stride *= old.model.extent()
	}
	for i := range count {
		s.model = append(s.model, old.model.block(length, i*stride)...)
	}
	return s
}

func drawList(t *rapid.T, old sample) (s sample) {
	displacements := rapid.SliceOfN(rapid.Int64Range(-12, 12), 0, 6).Draw(t, "displacements")
	lengths := rapid.SliceOfN(rapid.Int64Range(0, 3), len(displacements), len(displacements)).Draw(t, "lengths")
	unit := old.model.extent()
	switch length := between(t, 0, 3, "length"); between(t, 0, 3, "variant") {
	case 0:
		s.Type = must(Indexed(form, lengths, displacements, old.Type))
	case 1:
		s.Type, unit = must(Hindexed(form, lengths, displacements, old.Type)), 1
	case 2:
		s.Type = must(IndexedBlock(form, length, displacements, old.Type))
		lengths = slices.Repeat([]int64{length}, len(lengths))
	case 3:
		s.Type, unit = must(HindexedBlock(form, length, displacements, old.Type)), 1
		lengths = slices.Repeat([]int64{length}, len(lengths))
	}
	for i, displacement := range displacements {
		s.model = append(s.model, old.model.block(lengths[i], displacement*unit)...)
	}
	return s
}

func drawStruct(t *rapid.T, field sample, depth int) (s sample) {
	var lengths, displacements []int64
	var types []*Type
	for range between(t, 1, 4, "fields") {
		length, displacement := (between(t, 0, 3, "length")+1)%4, between(t, -40, 80, "displacement")
		lengths, displacements, types = append(lengths, length), append(displacements, displacement), append(types, field.Type)
		s.model = append(s.model, field.model.block(length, displacement)...)
		field = drawNested(t, int(between(t, 0, int64(depth-1), "depth")))
	}
	s.Type = must(Struct(form, lengths, displacements, types))
	return s
}

func drawArray(t *rapid.T) (sizes []int64, order int) {
	sizes = rapid.SliceOfN(rapid.Int64Range(1, 4), 0, 2).Draw(t, "sizes")
	sizes = slices.Insert(sizes, len(sizes)/2, 12-between(t, 1, 11, "longest"))
	return sizes, rapid.SampledFrom([]int{std.ORDER_C, std.ORDER_FORTRAN}).Draw(t, "order")
}

func drawSubarray(t *rapid.T, old sample) sample {
	sizes, order := drawArray(t)
	var subsizes, starts []int64
	for d, size := range sizes {
		subsizes = append(subsizes, size-between(t, 0, size, "left out"))
		starts = append(starts, between(t, 0, size-subsizes[d], "start"))
	}
	return sample{
		must(Subarray(form, sizes, subsizes, starts, order, old.Type)),
		old.model.array(sizes, order, func(d int, i int64) bool { return i >= starts[d] && i < starts[d]+subsizes[d] }),
	}
}

func drawDarray(t *rapid.T, old sample) sample {
	gsizes, order := drawArray(t)
	var distribs, dargs, psizes, coordinates, blocks []int64
	size, rank := int64(1), int64(0)
	for _, gsize := range gsizes {
		psize := between(t, 1, 3, "psize")
		even, extra := (gsize+psize-1)/psize, between(t, 0, 3, "extra")
		choice := rapid.SampledFrom([][3]int64{
			{std.DISTRIBUTE_CYCLIC, 1 + extra, 1 + extra}, {std.DISTRIBUTE_CYCLIC, DefaultDarg, 1},
			{std.DISTRIBUTE_BLOCK, even + extra, even + extra}, {std.DISTRIBUTE_BLOCK, DefaultDarg, even},
			{std.DISTRIBUTE_NONE, 0, gsize},
		}).Draw(t, "distribution, argument and block")
		coordinate := between(t, 0, psize-1, "coordinate")
		distribs, dargs, blocks = append(distribs, choice[0]), append(dargs, choice[1]), append(blocks, choice[2])
		psizes, coordinates = append(psizes, psize), append(coordinates, coordinate)
		size, rank = size*psize, rank*psize+coordinate
	}
	return sample{
		must(Darray(form, size, rank, gsizes, distribs, dargs, psizes, order, old.Type)),
		old.model.array(gsizes, order, func(d int, i int64) bool { return i/blocks[d]%psizes[d] == coordinates[d] }),
	}
}

// A placed buffer lies in random memory, with a margin on both sides.
type placed struct {
	Buffer
	model   typeMap // of all items, without markers
	memory  []byte
	origin  int64 // the index in memory of displacement 0
	offsets []int64
}

func drawBuffer(t *rapid.T) placed {
	s := drawType(t)
	count := (between(t, 0, 5, "items") + 1) % 6
	if len(s.model) < 10 && rapid.Bool().Draw(t, "many") {
		count *= 50
	}
	const margin = 33
	model := s.model.block(count, 0).data()
	low, high := model.span()
	if high-low > 1<<18 {
		t.Skip("too sparse")
	}
	p := placed{model: model, memory: noise(t, int(high-low+2*margin)), origin: margin - low, offsets: model.offsets()}
	p.Buffer = Buffer{Addr: mem.Addr(p.memory) + uintptr(p.origin), Count: count, Type: s.Type}
	return p
}

func noise(t *rapid.T, n int) []byte {
	b := make([]byte, n)
	must(rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "noise"), byte(n)}).Read(b))
	return b
}

func (p placed) packed() []byte {
	packed := make([]byte, len(p.offsets))
	for i, offset := range p.offsets {
		packed[i] = p.memory[p.origin+offset]
	}
	return packed
}

// overlaps reports whether the buffer is unfit to receive into.
func (p placed) overlaps() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(p.offsets)))) < len(p.offsets)
}

// afterUnpacking returns what the memory should become.
func (p placed) afterUnpacking(packed []byte) []byte {
	memory := slices.Clone(p.memory)
	for i := range min(len(packed), len(p.offsets)) {
		memory[p.origin+p.offsets[i]] = packed[i]
	}
	return memory
}

func drawReceiver(t *rapid.T) placed {
	return rapid.Custom(drawBuffer).Filter(func(p placed) bool { return !p.overlaps() }).Draw(t, "receiver")
}

func IndexedBlock(form Form, blocklength int64, displacements []int64, old *Type) (*Type, error) {
	return new(Type).AsIndexedBlock(form, blocklength, displacements, old).Build()
}

func Subarray(form Form, sizes, subsizes, starts []int64, order int, old *Type) (*Type, error) {
	return new(Type).AsSubarray(form, sizes, subsizes, starts, order, old).Build()
}

func Darray(form Form, size, rank int64, gsizes, distribs, dargs, psizes []int64, order int, old *Type) (*Type, error) {
	return new(Type).AsDarray(form, size, rank, gsizes, distribs, dargs, psizes, order, old).Build()
}
