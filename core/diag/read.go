package diag

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/core/site"
	"dunlin/fabric/sys/clock"
	"dunlin/fabric/sys/descriptor"
	"dunlin/fabric/sys/fpmode"
)

// ErrNoPage is for a process without a page, or a file that is not one.
var ErrNoPage = errors.New("no diagnosis page")

// A Reader reads another process's page. It trusts nothing there, since a program that crashes may first
// have written anywhere. Its methods may be called from any goroutine.
type Reader struct {
	mu         sync.Mutex
	file       File
	timestamps []Timestamp // of its own, for a rank that computes and so leaves none
}

// A File holds a page.
type File interface {
	io.ReaderAt
	io.Closer
}

// NewReader takes over a file.
func NewReader(file File) *Reader { return &Reader{file: file} }

// Close closes the file.
func (r *Reader) Close() { _ = r.file.Close() }

// Open finds the page of a running process, which the kernel allows only to its user.
func Open(pid int) (*Reader, error) {
	folder := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if link, err := entry.Info(); err != nil || link.Mode()&0o200 == 0 {
			continue // it may be watching another rank's
		}
		if target, _ := os.Readlink(folder + entry.Name()); target == "/memfd:"+FileName+" (deleted)" {
			fd, err := descriptor.AboveStdio(unix.Open(folder+entry.Name(), unix.O_RDONLY|unix.O_CLOEXEC, 0))
			if err != nil {
				return nil, err
			}
			return NewReader(os.NewFile(uintptr(fd), "page")), nil
		}
	}
	return nil, ErrNoPage
}

// layout only lends its offsets.
var layout *Page

func readAt[T any](r *Reader, offset uintptr, count uint32) []T {
	values := make([]T, count)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(count)*unsafe.Sizeof(values[0]))
	_, _ = r.file.ReadAt(bytes, int64(offset)) // what is missing reads as zeros
	return values
}

// Header returns the page's header.
func (r *Reader) Header() (Header, error) {
	h := readAt[Header](r, 0, 1)[0]
	if h.Magic != Magic {
		return Header{}, ErrNoPage
	}
	return h, nil
}

func (r *Reader) slots(h *Header) []Slot {
	return readAt[Slot](r, unsafe.Offsetof(layout.Slots), min(h.SlotsUsed, Slots))
}

// Sample notes the time for each call or return that is new. A later Read can then tell its age.
func (r *Reader) Sample() {
	h, _ := r.Header()
	slots := r.slots(&h)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timestamps = append(r.timestamps, make([]Timestamp, max(len(slots)-len(r.timestamps), 0))...)
	noteTimes(r.timestamps, slots)
}

// age returns for how long a slot is known to have had that Turn, and whether it has moved since the last Sample.
func (r *Reader) age(i int, turn uint64, ranks Timestamp) (age time.Duration, moved bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var own Timestamp
	if i < len(r.timestamps) {
		own = r.timestamps[i]
	}
	for _, s := range []Timestamp{own, ranks} {
		if s.Turn == turn && s.At > 0 {
			age = max(age, clock.Monotonic()-time.Duration(s.At))
		}
	}
	return age, own.Turn != turn
}

// A Snapshot is a page's contents at one moment.
type Snapshot struct {
	Header
	Calls []Call // one for each thread that has made one
	code  site.Map
}

// A Call is a thread's current or last MPI call.
type Call struct {
	Thread    int        `json:"thread"`
	Function  string     `json:"function"`
	Arguments []Argument `json:"arguments"`
	Site      string     `json:"site"` // set by Snapshot.Locate
	Inside    bool       `json:"inside"`
	// Seconds is for how long, at least, the thread has been inside, or outside.
	Seconds float64 `json:"seconds"`
	// Busy says that the thread has started or finished a call just now.
	Busy bool `json:"busy"`

	threadEnded bool
	caller      uint64
}

// An Argument has no Value if it is an array or a result.
type Argument struct {
	Name    string `json:"name"`
	Value   string `json:"value,omitempty"`
	Address bool   `json:"-"`
}

// Read returns what the page holds now.
func (r *Reader) Read() (*Snapshot, error) {
	h, err := r.Header()
	if err != nil {
		return nil, err
	}
	fpmode.Default()
	slots, again := r.slots(&h), r.slots(&h)
	timestamps := readAt[Timestamp](r, unsafe.Offsetof(layout.Timestamps), uint32(len(slots)))
	named := (*[names]Name)(readAt[Name](r, unsafe.Offsetof(layout.Names), names))
	words := glossary(readAt[byte](r, unsafe.Offsetof(layout.Glossary), min(h.GlossaryBytes, uint32(len(layout.Glossary)))))
	s := &Snapshot{Header: h, code: site.Map(readAt[byte](r, unsafe.Offsetof(layout.Map), min(h.MapBytes, uint32(len(layout.Map)))))}
	for i, slot := range slots {
		c := Call{Thread: int(max(slot.Thread, -slot.Thread)), Inside: slot.Turn%2 == 1, threadEnded: slot.Thread < 0, caller: slot.Caller}
		if c.Function, c.Arguments = words.call(&slot, named); slot.Caller == 0 || c.Function == "" || currentSlot(slots, slot.Thread) != i {
			continue
		}
		if again[i].Turn = slot.Turn; again[i] != slot {
			c.Arguments = nil // they may be a mixture of two calls'
		}
		age, moved := r.age(i, slot.Turn, timestamps[i])
		c.Seconds, c.Busy = age.Round(100*time.Millisecond).Seconds(), moved
		s.Calls = append(s.Calls, c)
	}
	return s, nil
}

// Locate fills in the calls' sites. It reads the program's files, so it must run on the rank's host.
func (s *Snapshot) Locate(d *site.Describer) {
	for i := range s.Calls {
		s.Calls[i].Site = describe(d, s.code.Caller(uintptr(s.Calls[i].caller)))
	}
}

func describe(d *site.Describer, at site.Site) string { return printable(d.Describe(at), 160) }

// Text returns the function and its arguments.
func (c *Call) Text() string {
	if c.Arguments == nil {
		return c.Function
	}
	words := make([]string, len(c.Arguments))
	for i, arg := range c.Arguments {
		words[i] = strings.TrimSuffix(arg.Name+"="+arg.Value, "=")
	}
	return c.Function + "(" + strings.Join(words, ", ") + ")"
}
