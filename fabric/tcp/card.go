package tcp

import (
	"fmt"
	"net/netip"
	"strings"

	"dunlin/fabric"
)

// maxAddresses keeps a card within what every launcher stores.
const maxAddresses = 16

// A card is what a rank publishes about itself.
type card struct {
	addresses []netip.AddrPort // best first
	host      string
}

func cardKey(p fabric.Peer) string { return fmt.Sprint("dunlin-tcp-", p) }

func (c card) String() string {
	var words []string
	for _, a := range c.addresses {
		words = append(words, a.String())
	}
	return strings.Join(words, ",") + "/" + c.host
}

func parseCard(text string) (card, error) {
	words, host, _ := strings.Cut(text, "/")
	c := card{host: host}
	for word := range strings.SplitSeq(words, ",") {
		a, err := netip.ParseAddrPort(word)
		if err != nil || len(c.addresses) == maxAddresses {
			return card{}, fmt.Errorf("the launcher gives its addresses as %.100q", text)
		}
		c.addresses = append(c.addresses, a)
	}
	return c, nil
}

func (f *Fabric) lookUp(p fabric.Peer) (card, error) {
	text, err := f.job.Get(int(p), cardKey(p))
	if err != nil {
		return card{}, err
	}
	return parseCard(text)
}
