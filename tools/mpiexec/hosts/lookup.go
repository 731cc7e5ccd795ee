package hosts

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"dunlin/fabric/sys/limit"
)

// Lookup returns a name's addresses, or nil if they are not known. It is asked only about names that
// have their first label in common. Tests replace it.
var Lookup = new(resolver).lookup

const lookupTime = 3 * time.Second

// A resolver gives one answer for a name, however often it is asked.
type resolver struct {
	mu     sync.Mutex
	known  map[string][]netip.Addr
	silent bool // the name servers have not answered, and the wait is not to be repeated for every host
}

func (r *resolver) lookup(name string) []netip.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, asked := r.known[name]
	if asked {
		return found
	}
	timeout := lookupTime
	if r.silent {
		timeout = 10 * time.Millisecond // enough for /etc/hosts
	}
	ctx, cancel := limit.WithTimeout(context.Background(), timeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if failure, ok := errors.AsType[*net.DNSError](err); ctx.Err() != nil || ok && failure.IsTimeout {
		r.silent = true
	}
	for _, address := range addresses {
		found = append(found, address.Unmap())
	}
	if r.known == nil {
		r.known = map[string][]netip.Addr{}
	}
	r.known[name] = found
	return found
}
