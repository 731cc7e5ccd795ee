package link

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// A TCPConn is a TCP connection of this host. It may be another process's, such as ssh's.
type TCPConn struct{ Local, Remote netip.AddrPort }

// acknowledged reports whether the connection is established, with no retransmission or probe outstanding.
func (p TCPConn) acknowledged() (acknowledged, known bool) {
	if !p.Local.IsValid() {
		return false, false
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		if acknowledged, known = p.findIn(string(text)); known {
			break
		}
	}
	return acknowledged, known
}

// findIn reads a table as the kernel's Documentation/networking/proc_net_tcp.rst describes it.
func (p TCPConn) findIn(table string) (acknowledged, known bool) {
	const local, remote, state, retransmits, probes, established = 1, 2, 3, 6, 8, "01"
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > probes && isEnd(fields[local], p.Local) && isEnd(fields[remote], p.Remote) {
			return fields[state] == established && strings.Trim(fields[retransmits]+fields[probes], "0") == "", true
		}
	}
	return false, false
}

// isEnd compares with the table's form, in which an address is 32-bit words as this machine loads them.
func isEnd(field string, end netip.AddrPort) bool {
	words, port, _ := strings.Cut(field, ":")
	if number, _ := strconv.ParseUint(port, 16, 16); uint16(number) != end.Port() {
		return false
	}
	raw, _ := hex.DecodeString(words)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap() == end.Addr().Unmap().WithZone("")
}
