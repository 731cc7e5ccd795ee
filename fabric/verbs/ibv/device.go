package ibv

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/mem"
)

// A Device is an open adapter with one protection domain. It owns all that it makes, but for regions.
type Device struct {
	DeviceAttr
	Fork    Fork
	context uintptr
	domain  uintptr
	owned   []owned

	notice [2]uintptr // a queue and its cookie, which as local variables would be garbage at every wake-up
}

type owned struct {
	object  uintptr
	destroy *function
}

func (d *Device) own(destroy *function) func(uintptr, error) (uintptr, error) {
	return func(object uintptr, err error) (uintptr, error) {
		if err == nil {
			d.owned = append(d.owned, owned{object, destroy})
		}
		return object, err
	}
}

// Open loads the library, and opens the device that sysfs knows by this name.
func Open(name string) (d *Device, err error) {
	d = new(Device)
	if d.Fork, err = load(); err != nil {
		return nil, err
	}
	if err := d.open(name); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Device) open(name string) error {
	count := new(int32)
	list, err := getDeviceList.make(uintptr(unsafe.Pointer(count)))
	if err != nil {
		return err
	}
	defer call(freeDeviceList.Entry(), list)
	devices := mem.Slice[uintptr](list, int(*count))
	i := slices.IndexFunc(devices, func(device uintptr) bool { return getDeviceName.text(device) == name })
	if i < 0 {
		return fmt.Errorf("libibverbs does not list %s: install its provider (ibverbs-providers), and make /dev/infiniband visible", name)
	}
	if d.context, err = d.own(closeDevice)(openDevice.make(devices[i])); err != nil {
		return err
	}
	if d.domain, err = d.own(deallocPD)(allocPD.make(d.context)); err != nil {
		return err
	}
	return errors.Join(queryDevice.do(d.context, uintptr(unsafe.Pointer(&d.DeviceAttr))), unix.SetNonblock(d.EventFD(), true))
}

// Close destroys what the device owns, newest first. It deregisters the regions once no queue can use them.
func (d *Device) Close(regions ...*Region) (err error) {
	for _, o := range slices.Backward(d.owned) {
		if o.destroy == deallocPD {
			for _, r := range regions {
				err = errors.Join(err, r.Deregister())
			}
		}
		err = errors.Join(err, o.destroy.do(o.object))
	}
	d.owned = nil
	return err
}

// Port describes a port.
func (d *Device) Port(number uint8) (attr PortAttr, err error) {
	err = queryPort.do(d.context, uintptr(number), uintptr(unsafe.Pointer(&attr)))
	return attr, err
}

// Register pins memory, which the caller keeps alive.
func (d *Device) Register(memory []byte, access Access) (*Region, error) {
	region, err := regMR.makeStatic(d.domain, mem.Addr(memory), uintptr(len(memory)), uintptr(access))
	return mem.At[Region](region), err
}

// Deregister returns once the device can no longer reach the memory.
func (r *Region) Deregister() error { return deregMR.doStatic(mem.StaticAddr(r)) }

// NewAddress returns the Target for datagrams along a path.
func (d *Device) NewAddress(path Path) (uintptr, error) {
	return d.own(destroyAH)(createAH.make(d.domain, uintptr(unsafe.Pointer(&path))))
}

// EventFD is readable while NextEvent has one.
func (d *Device) EventFD() int { return int(mem.At[context](d.context).eventFD) }

// NextEvent takes and acknowledges an event. The error is EAGAIN if there is none.
func (d *Device) NextEvent() (event Event, err error) {
	if err = getEvent.do(d.context, uintptr(unsafe.Pointer(&event))); err == nil {
		ackEvent.Call(uintptr(unsafe.Pointer(&event)))
	}
	return event, err
}

// Port returns the port that an event of a port is about.
func (e Event) Port() uint8 { return uint8(e.element) }

// QP returns the queue pair that an event of one is about.
func (e Event) QP() *QP { return mem.At[QP](e.element) }
