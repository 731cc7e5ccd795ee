//go:build cgo

package verbs

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/verbs/ibv"
)

// A contact is how to reach a rank, and its limits. It holds no process id: a rank is known by its job and number.
type contact struct {
	GID      [16]byte
	Mailbox  uint32 // its queue pair for datagrams
	Chunk    uint32 // the most data in one request
	LID      uint16
	Credits  uint16 // for each peer
	MTU      uint8
	Reads    uint8 // that it serves at once on a link
	NeedsGID bool  // packets to it and from it must carry one
	Host     [64]byte
}

const (
	// largestChunk lets one piece of a large buffer cross while the next is being registered.
	largestChunk = 1 << 20
	mostReads    = 16

	softRoCEVendor = 0xffffff
	// Soft-RoCE spends a retry on each lost packet, and gets them back only with an acknowledgement. It asks for
	// one at the end of a request, but only every 66 packets within it, so a long one fails while making progress.
	softRoCEPackets = 16
)

func (f *Fabric) chunkFor(attr ibv.PortAttr) uint32 {
	chunk := uint64(largestChunk)
	if f.wantedChunk > 0 {
		chunk = uint64(f.wantedChunk)
	} else if f.device.Vendor == softRoCEVendor {
		chunk = softRoCEPackets * (128 << attr.MTU)
	}
	return uint32(min(chunk, uint64(attr.MaxMessage), f.device.MaxRegion))
}

func (f *Fabric) newContact(attr ibv.PortAttr) contact {
	c := contact{
		GID: f.port.GID.As16(), Mailbox: f.mailQP.Number, LID: attr.LID, Credits: uint16(f.credits), MTU: uint8(attr.MTU),
		Chunk: f.chunkFor(attr), Reads: uint8(min(mostReads, f.device.MaxReadsIn)),
		NeedsGID: f.port.Ethernet || attr.Flags&ibv.NeedsGID != 0,
	}
	host, _ := os.Hostname() // only messages need it
	copy(c.Host[:], host)
	return c
}

func contactKey(p fabric.Peer) string { return fmt.Sprint("dunlin-verbs-", p) }

func (c contact) String() string {
	wire, _ := binary.Append(nil, binary.LittleEndian, c) // it has a fixed size
	return hex.EncodeToString(wire)
}

func parseContact(text string) (c contact, err error) {
	wire, err := hex.DecodeString(text)
	if err == nil {
		_, err = binary.Decode(wire, binary.LittleEndian, &c)
	}
	if err != nil || !c.known() {
		return contact{}, fmt.Errorf("its address for verbs, %.40q, is damaged", text)
	}
	return c, nil
}

func (c *contact) known() bool  { return c.Credits > 0 && c.Chunk > 0 }
func (c *contact) host() string { return unix.ByteSliceToString(c.Host[:]) }

// lookUp waits for the launcher, so it runs without the lock.
func (f *Fabric) lookUp(p fabric.Peer) (contact, error) {
	text, err := f.setup.Job.Get(int(p), contactKey(p))
	if err != nil {
		return contact{}, err
	}
	return parseContact(text)
}

// introduce returns the link to a peer whose contact has been read.
func (f *Fabric) introduce(p fabric.Peer, theirs contact) *link {
	l := f.linkTo(p)
	if !l.contact.known() {
		l.contact, l.credits, l.chunk = theirs, int(theirs.Credits), int(min(theirs.Chunk, f.own.Chunk))
	}
	return l
}

// pathTo addresses a port by its LID, and where either end requires it by its GID too.
func (f *Fabric) pathTo(c *contact) ibv.Path {
	const hops = 255
	path := ibv.Path{LID: c.LID, ServiceLevel: f.serviceLevel, Port: f.port.Number}
	if f.own.NeedsGID || c.NeedsGID {
		path.Global, path.GID, path.OwnGIDIndex, path.HopLimit, path.TrafficClass = true, c.GID, f.port.GIDIndex, hops, f.trafficClass
	}
	return path
}
