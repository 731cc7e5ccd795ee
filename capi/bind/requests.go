package bind

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/handle"
	"dunlin/core/request"
	"dunlin/fabric/sys/mem"
)

func (d *dialect) putRequest(addr int64, r *request.Request) {
	value := d.nulls[setRequest]
	if r != nil {
		value = int64(r.Handle()) + d.offsets[setRequest]
	}
	store(uintptr(addr), d.handleSize, value)
}

func (c *call) request(i int, id handle.ID) *request.Request {
	return find(c, i, id, &c.process.Requests.Table)
}

// surelyReadable is the longest array for which args.CheckLength is not worth a call.
const surelyReadable = 1 << 16

// requestArray reads n requests. If they may be null, those are nil.
func (c *call) requestArray(i, n int, nullable bool) []*request.Request {
	if c.address(i) == 0 || n > min(cap(c.requests), surelyReadable) {
		return c.checkedRequestArray(i, n)
	}
	d, index, requests := c.language(c.frame), c.process.Requests.Index(), c.requests[:n]
	var valid bool
	if d.handleSize == 4 {
		valid = lookUp(d, index, mem.Slice[int32](c.address(i), n), requests)
	} else {
		valid = lookUp(d, index, mem.Slice[int64](c.address(i), n), requests)
	}
	if !valid || !nullable && slices.Contains(requests, nil) {
		return c.checkedRequestArray(i, n)
	}
	return requests
}

func lookUp[T int32 | int64](d *dialect, index handle.Index[request.Request], values []T, requests []*request.Request) bool {
	requests = requests[:len(values)]
	null, offset := d.nulls[setRequest], d.offsets[setRequest]
	for element, value := range values {
		var r *request.Request
		if int64(value) != null {
			if r = index.Added(int64(value) - offset); r == nil {
				return false
			}
		}
		requests[element] = r
	}
	return true
}

// checkedRequestArray is requestArray with an error that names the element. It grows the call's space only as
// far as the handles are valid, since a length may be garbage.
func (c *call) checkedRequestArray(i, n int) []*request.Request {
	c.prepare()
	c.requests, n = c.requests[:0], c.readable(i, n)
	for element := 0; element < n && c.err == nil; element++ {
		c.requests = append(c.requests, c.request(i, handle.ID(c.getAt(i, element))))
		if c.err != nil {
			c.blameElement(i, element)
		}
	}
	return c.requests
}

// readable returns n, or 0 after refusing an array that cannot have so many elements.
func (c *call) readable(i, n int) int {
	if err := args.CheckLength(c.address(i), c.width(i), c.present(i, n), c.params[i].name); err != nil {
		c.failWith(err)
		return 0
	}
	return c.present(i, n)
}

// nullEnded stores the null handle for each request that is nil.
func (d *dialect) nullEnded(addr int64, first int, requests []*request.Request) {
	null, width := d.nulls[setRequest], d.handleSize
	at := uintptr(addr) + uintptr(first)*width
	for _, r := range requests {
		if r == nil {
			store(at, width, null)
		}
		at += width
	}
}

// candidateArray returns only one request of a long array, if one has finished.
func (c *call) candidateArray(i, n int, nullable bool) []*request.Request {
	if c.address(i) == 0 || n > surelyReadable {
		c.prepare()
		n = c.readable(i, n)
	}
	d := c.language(c.frame)
	at := func(element int) (*request.Request, bool) {
		value := d.valueAt(c.frame.Args[i] + int64(element)*int64(d.handleSize))
		r := c.process.Requests.Added(d.addedID(setRequest, value))
		return r, r != nil || value == d.nulls[setRequest]
	}
	var finished *request.Request
	if c.passedOver, finished = c.chooser.Choose(n, at); finished == nil {
		return c.requestArray(i, n, nullable)
	}
	c.requests = append(c.requests[:0], finished)
	return c.requests
}
