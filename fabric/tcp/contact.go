package tcp

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"dunlin/fabric"
	"dunlin/fabric/sys/settings"
)

// maxAddresses keeps a contact within what every launcher stores.
const maxAddresses = 16

// A contact is what a rank publishes about itself.
type contact struct {
	addresses []netip.AddrPort // best first
	host      string

	// These are set in a port name.
	secret secret
	number int32
}

// publishable returns the addresses that fit a contact. If some do not, the default route's interface
// is the likeliest to lead to other hosts, unless a setting has given the order.
func (f *Fabric) publishable(addresses []address) []address {
	if len(addresses) <= maxAddresses || addresses[maxAddresses].Addr().IsLoopback() && !f.options.named {
		return addresses[:min(len(addresses), maxAddresses)]
	}
	if !f.options.named {
		routed := defaultDevices()
		addresses = slices.Clone(addresses)
		slices.SortStableFunc(addresses, func(a, b address) int { return lastIf(!routed[a.index], !routed[b.index]) })
	}
	if fabric.Neighbours(f.job)[0] == f.self {
		f.options.Warn(fmt.Sprintf("%s has more than %d addresses, so other ranks will not try these (%s chooses the addresses): %.300s",
			f.host, maxAddresses, settings.TCPInterfaces.Name, list(addresses[maxAddresses:])))
	}
	return addresses[:maxAddresses]
}

func contactKey(p fabric.Peer) string { return fmt.Sprint("dunlin-tcp-", p) }

func (c contact) String() string {
	var words []string
	for _, a := range c.addresses {
		words = append(words, a.String())
	}
	return strings.Join(words, ",") + "/" + c.host
}

func parseContact(text string) (contact, error) {
	words, host, _ := strings.Cut(text, "/")
	c := contact{host: host}
	for word := range strings.SplitSeq(words, ",") {
		a, err := netip.ParseAddrPort(word)
		if err != nil || len(c.addresses) == maxAddresses {
			return contact{}, fmt.Errorf("the launcher gives its addresses as %.100q", text)
		}
		c.addresses = append(c.addresses, a)
	}
	return c, nil
}

func (f *Fabric) lookUp(p fabric.Peer) (contact, error) {
	if f.interJob != nil {
		return f.interJob.contactOf(p)
	}
	text, err := f.job.Get(int(p), contactKey(p))
	if err != nil {
		return contact{}, err
	}
	return parseContact(text)
}
