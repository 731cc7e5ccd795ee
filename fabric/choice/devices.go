package choice

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"dunlin/fabric"
	"dunlin/fabric/driver"
	"dunlin/fabric/sys/settings"
)

// Each rank opens the devices that it can, and publishes a list of them. A pair uses the best
// that is on both lists, so the two agree without talking. A rank reads only the lists that it needs.

const jobKeyKey = "dunlin-job-key"

func listKey(rank int) string { return fmt.Sprint("dunlin-devices-", rank) }

// A deviceList is words: one for each open device, best first, and then one of these.
type deviceList []string

const noFallback, fellBack = "ok", "fell-back"

func (c deviceList) devices() []string { return c[:len(c)-1] }
func (c deviceList) fellBack() bool    { return c[len(c)-1] == fellBack }

// common returns the position of the best device that another list has too, or -1.
func (c deviceList) common(other deviceList) int {
	return slices.IndexFunc(c.devices(), func(word string) bool {
		return slices.ContainsFunc(other.devices(), func(theirs string) bool { return connects(word, theirs) })
	})
}

// wordFor returns NAME@SEGMENT, or NAME@SEGMENT:ADAPTER:LOOPBACK, with digests of the network's fabric.Reach.
func wordFor(network fabric.Fabric) string {
	reach := network.Capabilities().Reach
	digest := func(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
	word := network.Name() + "@" + digest(reach.Segment)
	if reach.Adapter != "" {
		word += ":" + digest(reach.Adapter) + ":" + digest(reach.Loopback)
	}
	return word
}

func connects(word, other string) bool {
	a, b := strings.Split(word+":", ":"), strings.Split(other+":", ":")
	return word == other || a[0] == b[0] && a[1] != b[1]
}

// Devices is one rank's networks other than TCP.
type Devices struct {
	// Open has them, best first.
	Open []fabric.Fabric

	choice        Choice
	job           fabric.Job
	drivers       []driver.Driver // those that the job may use
	own           deviceList
	fallbackCause error // why a device that is present, and better than any that is open, is not in use
}

// Devices begins to choose devices. A barrier must come between it and Start.
// A job that has shared memory and one host has no use for any, and exchanges nothing.
func (c Choice) Devices(job fabric.Job) (*Devices, error) {
	d := &Devices{choice: c, job: job}
	if !c.Allows(Shm) || len(fabric.Neighbours(job)) < job.Size() {
		d.drivers = slices.DeleteFunc(slices.Clone(drivers), func(kind driver.Driver) bool { return !c.Allows(kind.Name) })
	}
	if len(d.drivers) > 0 && job.Rank() == 0 {
		return d, job.Put(jobKeyKey, rand.Text())
	}
	return d, nil
}

// Start opens what it can, and fails only for a device that a setting requires. It fills in the job's
// part of setup. A barrier must come between it and the other methods.
func (d *Devices) Start(setup driver.Setup) error {
	if len(d.drivers) == 0 {
		return nil
	}
	for _, kind := range d.drivers {
		network, err := d.open(kind, setup)
		switch {
		case err == nil:
			d.Open, d.own = append(d.Open, network), append(d.own, wordFor(network))
		case d.choice.Requires(kind.Name):
			return d.choice.unusable(kind.Name, err)
		case len(d.Open) == 0 && d.fallbackCause == nil && !errors.Is(err, driver.ErrNoDevice):
			d.fallbackCause = fmt.Errorf("%s is not usable on %s: %w", kind.Name, hostname(), err)
		}
	}
	if d.own = append(d.own, noFallback); d.fallbackCause != nil {
		d.own[len(d.Open)] = fellBack
	}
	return d.job.Put(listKey(d.job.Rank()), strings.Join(d.own, ","))
}

func (d *Devices) open(kind driver.Driver, setup driver.Setup) (fabric.Fabric, error) {
	if _, err := kind.Probe(setup.Getenv); err != nil {
		return nil, err
	}
	text, err := d.job.Get(0, jobKeyKey)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(text))
	setup.Job, setup.JobKey = d.job, [16]byte(digest[:])
	setup.Required = d.choice.Requires(kind.Name)
	setup.Reaches = func(p fabric.Peer) bool {
		network, _ := d.Shared(p)
		return network != nil && network.Name() == kind.Name
	}
	return kind.Open(setup)
}

func hostname() string {
	name, _ := os.Hostname() // only messages need it
	return name
}

func (d *Devices) listOf(rank int) (deviceList, error) {
	if rank == d.job.Rank() {
		return d.own, nil
	}
	text, err := d.job.Get(rank, listKey(rank))
	return strings.Split(text, ","), err
}

// Shared returns the best network that this rank has in common with a peer, or nil.
func (d *Devices) Shared(p fabric.Peer) (fabric.Fabric, error) {
	if len(d.Open) == 0 || int(p) >= d.job.Size() {
		return nil, nil
	}
	theirs, err := d.listOf(int(p))
	if best := d.own.common(theirs); err == nil && best >= 0 {
		return d.Open[best], nil
	}
	return nil, err
}

// Warning says why the job does without a device that it has, on only one of its ranks: the lowest that
// has a complaint. Each that has one looks down as far as the next, so the whole job reads each list
// about once, and a rank with no device reads none.
func (d *Devices) Warning() (string, error) {
	if len(d.Open) == 0 && d.fallbackCause == nil {
		return "", nil
	}
	rank := d.job.Rank()
	if complains, err := d.complains(rank); !complains || err != nil {
		return "", err
	}
	for lower := rank - 1; lower >= 0; lower-- {
		if complains, err := d.complains(lower); complains || err != nil {
			return "", err
		}
	}
	advice := fmt.Sprintf("Other ranks may be in the same position. %s chooses the fabrics", settings.Fabrics.Name)
	switch {
	case d.fallbackCause == nil:
		return fmt.Sprintf("this rank has %s on %s, but rank %d has no such device on the same network. Using TCP between them instead, which is slower. %s",
			d.Open[0].Name(), hostname(), (rank+1)%d.job.Size(), advice), nil
	case len(d.Open) > 0:
		return fmt.Sprintf("%v. Using %s instead. %s", d.fallbackCause, d.Open[0].Name(), advice), nil
	}
	return fmt.Sprintf("%v. Using TCP instead, which is slower. %s", d.fallbackCause, advice), nil
}

// complains reports whether a rank fell back, or has a device that the next rank lacks for no known reason.
func (d *Devices) complains(rank int) (bool, error) {
	own, err := d.listOf(rank)
	if err != nil || own.fellBack() || len(own.devices()) == 0 {
		return own.fellBack(), err
	}
	next, err := d.listOf((rank + 1) % d.job.Size())
	return !next.fellBack() && own.common(next) < 0, err
}
