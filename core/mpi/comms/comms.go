// Package comms has the calls that make, describe and free communicators.
package comms

import (
	"cmp"

	"dunlin/core/check"
	_ "dunlin/core/group" // so that its methods are inlined here
	_ "dunlin/core/info"  // so that its methods are inlined here
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/mpi/collective"
	"dunlin/core/mpi/dynamic"
	"dunlin/core/object"
	"dunlin/core/request"
)

// A Part is one rank's share of this package.
type Part struct {
	inst        *instance.Instance
	objects     *object.Tables
	lenience    *lenience.Policy
	requests    *request.Pool
	collectives *collective.Part
	dynamic     *dynamic.Part
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, policy *lenience.Policy, requests *request.Pool, collectives *collective.Part, jobs *dynamic.Part) Part {
	return Part{inst: inst, objects: objects, lenience: policy, requests: requests, collectives: collectives, dynamic: jobs}
}

// CommSize implements MPI_Comm_size.
func (p *Part) CommSize(c *object.Comm) (int, error) { return c.Size(), nil }

// CommRank implements MPI_Comm_rank.
func (p *Part) CommRank(c *object.Comm) (int, error) { return int(c.Rank), nil }

// CommGroup implements MPI_Comm_group.
func (p *Part) CommGroup(c *object.Comm) (*object.Group, error) {
	return p.objects.NewGroup(c.Session, c.Local.Group, nil)
}

// CommTestInter implements MPI_Comm_test_inter.
func (p *Part) CommTestInter(c *object.Comm) (bool, error) { return c.Inter, nil }

// CommRemoteSize implements MPI_Comm_remote_size.
func (p *Part) CommRemoteSize(c *object.Comm) (int, error) {
	if err := c.CheckInter("comm"); err != nil {
		return c.Peers(), p.lenience.Tolerate(check.NotInter, c.Errhandler, err)
	}
	return c.Peers(), nil
}

// CommRemoteGroup implements MPI_Comm_remote_group.
func (p *Part) CommRemoteGroup(c *object.Comm) (*object.Group, error) {
	return p.objects.NewGroup(c.Session, c.Remote.Group, c.CheckInter("comm"))
}

// CommCompare implements MPI_Comm_compare.
func (p *Part) CommCompare(a, b *object.Comm) (int, error) { return a.Compare(b.Comm), nil }

// CommSetName implements MPI_Comm_set_name.
func (p *Part) CommSetName(c *object.Comm, name string) error {
	p.objects.NameComm(c, name)
	return nil
}

// CommGetName implements MPI_Comm_get_name.
func (p *Part) CommGetName(c *object.Comm) (string, error) {
	if c == nil {
		return "MPI_COMM_NULL", nil
	}
	return c.Name, nil
}

// commHints are the hints that a communicator keeps. None changes how it works.
var commHints = []string{"mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length", "mpi_assert_allow_overtaking"}

// CommSetInfo implements MPI_Comm_set_info.
func (p *Part) CommSetInfo(c *object.Comm, hints *object.Info) error {
	if hints == nil {
		return nil
	}
	for _, key := range commHints {
		if value, _ := hints.Hint(key); value == "true" || value == "false" {
			c.Hints = c.Hints.Clone()
			if err := c.Hints.Set(key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// CommGetInfo implements MPI_Comm_get_info.
func (p *Part) CommGetInfo(c *object.Comm) (*object.Info, error) {
	used := p.objects.CopyInfo(nil)
	for _, key := range commHints {
		value, _ := c.Hints.Get(key)
		if err := used.Set(key, cmp.Or(value, "false")); err != nil {
			return nil, err
		}
	}
	return used, nil
}

// CommFree implements MPI_Comm_free.
func (p *Part) CommFree(c *object.Comm) error { return p.objects.FreeComm(c) }
