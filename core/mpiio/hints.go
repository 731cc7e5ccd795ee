package mpiio

import (
	"cmp"
	"fmt"
	"strconv"

	"dunlin/core/comm"
	"dunlin/core/info"
)

// A choice is the value of one of ROMIO's switches.
type choice int64

const (
	automatic choice = iota
	enable
	disable
)

var choices = []string{"automatic", "enable", "disable"}

// hints are the settings that an info object can change. A value that makes no sense is ignored, as
// the standard asks, and MPI_File_get_info shows the one in force.
type hints struct {
	bufferSize, aggregators, stripeSize int64
	collectiveRead, collectiveWrite     choice
	sieve                               choice
	permissions                         uint32

	ranks     int64
	spread    bool  // over several hosts
	blockSize int64 // the file system's, which Lustre and GPFS make that of a stripe
}

const (
	defaultBufferSize = 4 << 20
	// localBufferSize is for one host, where rounds are cheap, and the data should still be in a cache when it is written.
	localBufferSize = 1 << 20
	maxBufferSize   = 1 << 30
	// localAggregators share the copying on one host. The kernel takes their writes one at a time, so more do not help.
	localAggregators = 4
)

func defaultHints(c *comm.Comm) hints {
	h := hints{spread: c.Layout() != nil, ranks: int64(c.Size()), aggregators: int64(min(c.Size(), localAggregators)), permissions: 0o666}
	if layout := c.Layout(); layout != nil {
		h.aggregators = int64(layout.Hosts())
	}
	return h
}

// buffer is the size in force.
func (h *hints) buffer() int64 {
	if h.spread || h.blockSize > localBufferSize || h.stripeSize > localBufferSize {
		return cmp.Or(h.bufferSize, defaultBufferSize)
	}
	return cmp.Or(h.bufferSize, localBufferSize)
}

func (h *hints) set(key, value string) {
	number := func(field *int64, limit int64) {
		if n, err := strconv.ParseInt(value, 10, 64); err == nil && n > 0 {
			*field = min(n, limit)
		}
	}
	choose := func(field *choice) {
		for i, name := range choices {
			if value == name {
				*field = choice(i)
			}
		}
	}
	switch key {
	case "cb_buffer_size":
		number(&h.bufferSize, maxBufferSize)
	case "cb_nodes":
		number(&h.aggregators, h.ranks)
	case "striping_unit":
		number(&h.stripeSize, maxBufferSize)
	case "romio_cb_read":
		choose(&h.collectiveRead)
	case "romio_cb_write":
		choose(&h.collectiveWrite)
	case "romio_ds_read":
		choose(&h.sieve)
	case "file_perm":
		if n, err := strconv.ParseUint(value, 8, 9); err == nil {
			h.permissions = uint32(n)
		}
	}
}

// SetHints implements MPI_File_set_info. The ranks need not compare theirs, since a collective access follows rank 0's.
func (f *File) SetHints(given *info.Info) {
	general, _ := given.Get("collective_buffering") // comes first, so that ROMIO's switches outrank it
	if c, ok := map[string]choice{"true": automatic, "false": disable}[general]; ok {
		f.hints.collectiveRead, f.hints.collectiveWrite = c, c
	}
	for key, value := range given.All() {
		f.hints.set(key, value)
	}
}

// Hints implements MPI_File_get_info.
func (f *File) Hints() *info.Info {
	h, used := &f.hints, info.New()
	show := func(key string, value any) { _ = used.Set(key, fmt.Sprint(value)) } // only a name too long for a value is left out
	show("filename", f.Name())
	show("collective_buffering", h.collectiveRead != disable || h.collectiveWrite != disable)
	show("cb_buffer_size", h.buffer())
	show("cb_nodes", h.aggregators)
	show("romio_cb_read", choices[h.collectiveRead])
	show("romio_cb_write", choices[h.collectiveWrite])
	show("romio_ds_read", choices[h.sieve])
	show("romio_ds_write", choices[disable])
	if h.stripeSize > 0 {
		show("striping_unit", h.stripeSize)
	}
	return used
}
