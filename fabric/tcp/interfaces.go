package tcp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An address is one that an interface of this host has, with its subnet.
type address struct {
	netip.Prefix
	device string
	index  uint32
	speed  int // Mbit/s; 0 if the device does not say
}

func list(addresses []address) string {
	var words []string
	for _, a := range addresses {
		words = append(words, a.device+" "+a.Addr().String())
	}
	return strings.Join(words, ", ")
}

// hostAddresses returns the addresses of the interfaces that are up: the fastest first, IPv4 before
// IPv6, and loopback last. Link-local IPv6 addresses mean nothing without the other side's interface.
func hostAddresses() ([]address, error) {
	devices := map[uint32]address{}
	err := dump(unix.RTM_GETLINK, unix.RTM_NEWLINK, func(link *unix.IfInfomsg, attributes map[uint16][]byte) {
		if link.Flags&unix.IFF_UP != 0 {
			name := unix.ByteSliceToString(attributes[unix.IFLA_IFNAME])
			device := address{device: name, index: uint32(link.Index), speed: -1} // without a carrier, which may yet come
			if link.Flags&unix.IFF_RUNNING != 0 {
				device.speed = 0
			}
			devices[uint32(link.Index)] = device
		}
	})
	if err != nil {
		return nil, err
	}
	var addresses []address
	err = dump(unix.RTM_GETADDR, unix.RTM_NEWADDR, func(entry *unix.IfAddrmsg, attributes map[uint16][]byte) {
		own := attributes[unix.IFA_LOCAL] // on a point-to-point link, IFA_ADDRESS is the far end
		if own == nil {
			own = attributes[unix.IFA_ADDRESS]
		}
		ip, valid := netip.AddrFromSlice(own)
		a, up := devices[entry.Index]
		unready := entry.Flags&(unix.IFA_F_TENTATIVE|unix.IFA_F_DADFAILED) != 0
		if valid && up && !unready && (ip.Is4() || !ip.IsLinkLocalUnicast()) {
			if a.Prefix = netip.PrefixFrom(ip, int(entry.Prefixlen)); a.speed == 0 {
				a.speed = speedOf(a.device)
			}
			addresses = append(addresses, a)
		}
	})
	if err == nil && len(addresses) == 0 {
		err = errors.New("this host has no network interface that is up, not even lo")
	}
	slices.SortStableFunc(addresses, func(a, b address) int {
		return cmp.Or(lastIf(a.Addr().IsLoopback(), b.Addr().IsLoopback()), b.speed-a.speed, lastIf(a.Addr().Is6(), b.Addr().Is6()))
	})
	return addresses, err
}

// defaultDevices returns the indexes of the interfaces that have a default route.
func defaultDevices() map[uint32]bool {
	devices := map[uint32]bool{}
	// They only improve an order, which serves without them too.
	_ = dump(unix.RTM_GETROUTE, unix.RTM_NEWROUTE, func(route *unix.RtMsg, attributes map[uint16][]byte) {
		if index := attributes[unix.RTA_OIF]; route.Dst_len == 0 && route.Type == unix.RTN_UNICAST && len(index) == 4 {
			devices[binary.NativeEndian.Uint32(index)] = true
		}
	})
	return devices
}

// lastIf compares two things so that one with a property sorts after one without.
func lastIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func speedOf(device string) int {
	text, _ := os.ReadFile("/sys/class/net/" + device + "/speed")
	speed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(speed, 0)
}

// dump visits each entry of one of the kernel's routing tables.
func dump[Entry any](request int, reply uint16, visit func(*Entry, map[uint16][]byte)) error {
	table, err := again(func() ([]byte, error) { return syscall.NetlinkRIB(request, unix.AF_UNSPEC) })
	var messages []syscall.NetlinkMessage
	if err == nil {
		messages, err = syscall.ParseNetlinkMessage(table)
	}
	if err != nil {
		return fmt.Errorf("cannot list this host's network interfaces: %w", err)
	}
	for _, m := range messages {
		if m.Header.Type != reply {
			continue
		}
		attributes := map[uint16][]byte{}
		parsed, _ := syscall.ParseNetlinkRouteAttr(&m) // an entry without attributes is passed over
		for _, a := range parsed {
			attributes[a.Attr.Type] = a.Value
		}
		visit((*Entry)(unsafe.Pointer(&m.Data[0])), attributes)
	}
	return nil
}
