package diag

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/core/site"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (p *Page) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

func (p *Page) reader() *Reader { return NewReader(memoryFile{bytes.NewReader(p.bytes())}) }

const namedHandle = -0x3c000000

func receivingPage() *Page {
	p := &Page{Header: Header{Magic: Magic, SlotsUsed: 2, Phase: Running}}
	p.Define(FunctionLine(7, "MPI_Recv", strings.Fields("buf:Address count:Number datatype:Handle source:Rank comm:Handle status")))
	p.Define(BindingLine(1, "_c") + ConstantLine(KindHandle, 99, "MPI_INT") + ConstantLine("Rank", -2, "MPI_ANY_SOURCE"))
	p.Slots[1] = Slot{Turn: 3, Caller: 0x1234, Function: 7, Binding: 1, Thread: 42, Args: [MaxArgs]int64{0, -2, 99, -2, namedHandle}}
	return p
}

func onlyCall(t *testing.T, r *Reader) *Call {
	s, err := r.Read()
	require.NoError(t, err)
	require.Len(t, s.Calls, 1)
	return &s.Calls[0]
}

func TestThreadsShareNoCacheLine(t *testing.T) {
	require.Zero(t, unsafe.Offsetof(layout.Slots)%128)
	require.Zero(t, unsafe.Sizeof(Slot{})%128)
}

func TestPageDescribesItself(t *testing.T) {
	p := receivingPage()
	const start = "MPI_Recv_c(buf=NULL, count=-2, datatype=MPI_INT, source=MPI_ANY_SOURCE, "
	require.Equal(t, start+"comm=0xc4000000, status)", onlyCall(t, p.reader()).Text())
	p.SetName(namedHandle, "rows\x1b[2J\n")
	require.Equal(t, start+`comm="rows?[2J?", status)`, onlyCall(t, p.reader()).Text())
	p.SetName(namedHandle, "")
	require.Equal(t, start+"comm=0xc4000000, status)", onlyCall(t, p.reader()).Text())
}

func TestAgeComesFromEitherStamp(t *testing.T) {
	p := receivingPage()
	r := p.reader()
	r.Sample()
	r.timestamps[1].At -= int64(time.Second)
	require.GreaterOrEqual(t, onlyCall(t, r).Seconds, 1.0)
	require.False(t, onlyCall(t, r).Busy)

	p.NoteTimes()
	p.Timestamps[1].At -= int64(5 * time.Second)
	require.GreaterOrEqual(t, onlyCall(t, r).Seconds, 5.0)

	p.Slots[1].Turn++
	c := onlyCall(t, r)
	require.Equal(t, []any{false, true, 0.0}, []any{c.Inside, c.Busy, c.Seconds})
}

// FuzzScribbledPage writes over a good page, and cuts it short.
func FuzzScribbledPage(f *testing.F) {
	junk := bytes.Repeat([]byte{0xff}, 2000)
	for _, offset := range []uintptr{0, 8, unsafe.Offsetof(layout.Slots), unsafe.Offsetof(layout.Map), unsafe.Offsetof(layout.Glossary) + 12} {
		f.Add(uint32(offset), junk, uint32(0))
		f.Add(uint32(offset), []byte("\x1b\n1000-2000 r-xp 0 /dev/zero\n"), uint32(300<<10))
	}
	f.Fuzz(func(t *testing.T, offset uint32, scribble []byte, cut uint32) {
		p := receivingPage()
		p.Header.MapBytes = 100
		memory := p.bytes()
		copy(memory[int(offset)%len(memory):], scribble)
		r := NewReader(memoryFile{bytes.NewReader(memory[:len(memory)-int(cut)%len(memory)])})
		r.Sample()
		s, err := r.Read()
		if err != nil {
			require.ErrorIs(t, err, ErrNoPage)
			return
		}
		death := Death{Signal: unix.Signal(s.Fault.Signal)}
		death.AddSnapshot(s, new(site.Describer))
		job := Job{Ranks: []Rank{{Calls: s.Calls}, {Calls: s.Calls[:len(s.Calls)/2]}}}
		job.Arrange()
		text := death.Kind() + death.Details().String() + job.Table()
		require.Less(t, len(text), 32<<10)
		for _, r := range text {
			require.True(t, strconv.IsPrint(r) || r == '\n', "%q", text)
		}
	})
}

func TestAThreadShowsItsInnermostCall(t *testing.T) {
	const inside, returned, thread = 1, 2, 7
	outer, superseded := Slot{Thread: thread, Turn: inside}, Slot{Thread: thread, Turn: returned, Superseded: 1}
	nested, last, other := outer, Slot{Thread: thread, Turn: returned}, Slot{Thread: 8, Turn: inside}
	for name, c := range map[string]struct {
		slots []Slot
		want  int
	}{
		"in a nested call":               {[]Slot{other, outer, nested}, 2},
		"in a callback, after its call":  {[]Slot{last, outer, last}, 1},
		"after both":                     {[]Slot{superseded, last, superseded, other}, 1},
		"a thread that has made no call": {[]Slot{other}, -1},
	} {
		require.Equal(t, c.want, currentSlot(c.slots, thread), name)
	}
}
