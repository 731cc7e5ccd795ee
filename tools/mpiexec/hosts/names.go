package hosts

import (
	"net/netip"
	"slices"
	"strings"
)

// SelfKey is the Key of this host.
const SelfKey = ""

// Names tells which of a job's names mean the same host, without asking a name server. Letter case and a
// final dot do not count. A name without a domain is that with one, unless several domains have it.
type Names struct {
	self string
	full map[string]string // for a first label, its only name with a domain, or "" if there are several
}

// NewNames takes every list whose names are to be compared.
func NewNames(lists ...List) Names { return newNames(ownName(), lists...) }

func newNames(self string, lists ...List) Names {
	n := Names{self: fold(self), full: map[string]string{}}
	n.note(n.self)
	for _, list := range lists {
		for _, entry := range list {
			n.note(fold(entry.Name))
		}
	}
	return n
}

func fold(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func (n Names) note(name string) {
	if short, _, hasDomain := strings.Cut(name, "."); hasDomain {
		if earlier, seen := n.full[short]; seen && earlier != name {
			name = ""
		}
		n.full[short] = name
	}
}

// Key is equal for the names of one host.
func (n Names) Key(name string) string {
	if address, err := netip.ParseAddr(name); err == nil {
		if address.IsLoopback() || slices.Contains(ownAddresses(), address.WithZone("").Unmap()) {
			return SelfKey
		}
		return address.Unmap().String()
	}
	name = fold(name)
	short, _, _ := strings.Cut(name, ".")
	key := name
	if n.full[short] == name {
		key = short
	}
	if ownShort, _, _ := strings.Cut(n.self, "."); name == n.self || key == ownShort || short == "localhost" {
		return SelfKey
	}
	return key
}
