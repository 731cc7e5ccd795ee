package coll

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/op"
	"dunlin/core/p2p"
	"dunlin/core/p2p/p2ptest"
	"dunlin/core/sched"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// The tests' data is 64-bit words, always an even number of them. A layout says where they lie.
type layout struct {
	datatype *datatype.Type
	perItem  int // words
	stride   int // from word to word
	lead     int // words from the first to the buffer's address
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	word    = datatype.Predefined(std.UINT64_T)
	spaced  = must(new(datatype.Type).AsHindexedBlock(datatype.Ordinary, 1, []int64{-24, -8}, word).Build())
	layouts = []layout{
		{word, 1, 1, 0},
		{must(new(datatype.Type).AsContiguous(datatype.Ordinary, 2, word).Build()), 2, 1, 0},
		{must(new(datatype.Type).AsResized(datatype.Ordinary, spaced, -24, 32).Build()), 2, 2, 3},
	}
)

func layoutOf(t *datatype.Type) layout {
	for _, l := range layouts {
		if l.datatype == t {
			return l
		}
	}
	panic("an operation got a type that is not the program's")
}

// An operation is an op with its model.
type operation struct {
	*op.Op
	combine func(left, right uint64) uint64
}

func userOperation(commutative bool, combine func(left, right uint64) uint64) operation {
	apply := func(in, inout uintptr, count int64, t *datatype.Type) {
		l := layoutOf(t)
		for i := range int(count) * l.perItem {
			offset := uintptr((i*l.stride - l.lead) * 8)
			result := mem.At[uint64](inout + offset)
			*result = combine(*mem.At[uint64](in + offset), *result)
		}
	}
	return operation{op.User(apply, commutative), combine}
}

var (
	sum = operation{op.Predefined(std.SUM), func(left, right uint64) uint64 { return left + right }}
	// compose takes a word for the function x -> high*x + low. It is associative, and no more.
	compose = userOperation(false, func(left, right uint64) uint64 {
		return (left>>32)*(right>>32)<<32 | uint64(uint32((left>>32)*right+left))
	})
)

// A content gives the words of an array.
type content func(i int) uint64

// An array is a buffer with what it holds before and after the operation.
type array struct {
	layout
	memory        []uint64
	words         int
	before, after content
}

const (
	junk   = 0xdead_beef_dead_beef
	margin = 4 // words on each side that must stay junk
)

func (a *array) expected(c content, index int) uint64 {
	if i := index - margin; c != nil && i >= 0 && i%a.stride == 0 && i/a.stride < a.words {
		return c(i / a.stride)
	}
	return junk
}

// A trial is one rank's part in one operation.
type trial struct {
	sched.Team
	words   int // in a buffer or a block
	root    int
	inPlace bool
	op      operation
	shared  layout // for reductions; other buffers take any

	random *rand.Rand // this rank's own
	group  int        // tells apart the data of the two groups of an intercommunicator
	run    int
	arrays []*array
}

func (c *trial) String() string {
	return fmt.Sprintf("rank %d of %d, %d words, root %d, in place %v, commutative %v, layout %d/%d, run %d",
		c.Rank, c.Size, c.words, c.root, c.inPlace, c.op.Commutative(), c.shared.perItem, c.shared.stride, c.run)
}

// from returns the data that a rank contributes, which differs from run to run.
func (c *trial) from(rank int) content { return c.fromGroup(c.group, rank) }

func (c *trial) fromGroup(group, rank int) content {
	return func(i int) uint64 {
		x := uint64(i<<20|rank<<4|group<<2|c.run+1) * 0x9e37_79b9_7f4a_7c15
		return (x ^ x>>29) | 1<<32 // an odd factor loses nothing in compose
	}
}

func (c content) skip(words int) content { return func(i int) uint64 { return c(words + i) } }

// joined returns blocks of the trial's size, one after another.
func (c *trial) joined(block func(rank int) content) content {
	return func(i int) uint64 { return block(i / c.words)(i % c.words) }
}

// reduced is the model of a reduction over a group's first ranks.
func (c *trial) reduced(group, ranks int) content {
	operands := make([]content, ranks)
	for rank := range operands {
		operands[rank] = c.fromGroup(group, rank)
	}
	return func(i int) uint64 {
		result := operands[0](i)
		for _, operand := range operands[1:] {
			result = c.op.combine(result, operand(i))
		}
		return result
	}
}

// uneven returns a size for the block between two ranks, which is sometimes 0.
func (c *trial) uneven(a, b int) int { return (a*a + 3*b + c.root) % 3 * c.words }

func (c *trial) arrayIn(l layout, words int, before, after content) buffer {
	a := &array{l, make([]uint64, words*l.stride+2*margin), words, before, after}
	c.arrays = append(c.arrays, a)
	return buffer{Addr: mem.Addr(a.memory[margin+l.lead:]), Count: int64(words / l.perItem), Type: l.datatype}
}

func (c *trial) array(words int, before, after content) buffer {
	return c.arrayIn(layouts[c.random.IntN(len(layouts))], words, before, after)
}

func (c *trial) input(words int, data content) buffer  { return c.array(words, data, data) }
func (c *trial) output(words int, data content) buffer { return c.array(words, nil, data) }

func firstBlock(all buffer, blocks int) buffer { return all.Slice(0, all.Count/int64(blocks)) }

// execute runs the schedule twice, as for a persistent call, with new data each time.
func (c *trial) execute(t *testing.T, r p2ptest.Rank) {
	for c.run = range 2 {
		for _, a := range c.arrays {
			for i := range a.memory {
				a.memory[i] = a.expected(a.before, i)
			}
		}
		c.Start()
		r.Wait(c.Done)
		if err := c.Err(); err != nil {
			t.Errorf("%v: %v", c, err)
		}
		for n, a := range c.arrays {
			for i, got := range a.memory {
				if want := a.expected(a.after, i); got != want {
					t.Errorf("%v: array %d has %#x at %d, want %#x", c, n, got, i-margin, want)
					break
				}
			}
		}
	}
}

// A scenario makes a trial's arrays and writes its schedule.
type scenario func(c *trial)

// play tries a scenario at each size in words: in place or not, and with either operation.
func play(t *testing.T, r p2ptest.Rank, hosts placement, group int, seed uint64, sizes []int, write scenario) {
	var s sched.Schedule
	common := rand.New(rand.NewPCG(seed, 0))
	own := rand.New(rand.NewPCG(seed, uint64(r.World.Rank)+1))
	for i := range 4 * len(sizes) {
		s.Reset(r.Engine, r.World, int32(i))
		s.SetLayout(hosts.layout(r))
		c := &trial{
			Team: s.Local(), words: sizes[i/4], inPlace: i&1 != 0, op: []operation{sum, compose}[i>>1&1],
			shared: layouts[common.IntN(len(layouts))], random: own, group: group,
		}
		c.root = common.IntN(1<<30) % c.Size
		write(c)
		c.execute(t, r)
	}
	if r.Probe(anyMessage(r), false) != nil {
		t.Errorf("rank %d was sent a message that it did not receive", r.World.Rank)
	}
}

func anyMessage(r p2ptest.Rank) p2p.Address {
	return p2p.Address{Context: r.World, Channel: p2p.LocalCollective, Rank: std.ANY_SOURCE, Tag: std.ANY_TAG}
}

// A placement gives each process's host.
type placement []int

func (p placement) layout(r p2ptest.Rank) *group.Layout {
	return r.World.Local.Group.Layout(func(process int) int { return p[process] })
}

func playOn(t *testing.T, ranks int, sizes []int, write scenario) {
	playPlaced(t, make(placement, ranks), sizes, write)
}

func playPlaced(t *testing.T, hosts placement, sizes []int, write scenario) {
	seed := uint64(len(hosts) + len(t.Name()))
	p2ptest.Run(len(hosts), seed, func(r p2ptest.Rank) { play(t, r, hosts, 0, seed, sizes, write) })
	if t.Failed() {
		t.Fatalf("with the ranks on hosts %v", hosts)
	}
}
