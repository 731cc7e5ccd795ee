package job

import (
	"fmt"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/message"
)

// A joinCheck reports ranks that do not become one job, because some run on a foreign MPI.
type joinCheck struct {
	notices  *notices
	first    map[int]message.Library // by world
	unjoined *message.Unjoined       // the most certain of the final ones
	warned   bool
}

// compareLibrary returns an error for a job whose ranks would wait for each other for ever.
func (c *joinCheck) compareLibrary(m message.Library) error {
	first, known := c.first[m.World]
	if !known {
		c.first[m.World] = m
	}
	if !known || first.Foreign == m.Foreign {
		return nil
	}
	if first.Foreign {
		first, m = m, first
	}
	return fmt.Errorf("rank %d runs on Dunlin and rank %d on an MPI of its own, which is linked in or out of the swap's reach. "+
		"The two cannot form one job. If that program is only a helper, unset %s for it", first.Rank, m.Rank, pmi.DescriptorVariable)
}

func (c *joinCheck) addUnjoined(m message.Unjoined) {
	switch {
	case m.Final && (c.unjoined == nil || m.Certain() && !c.unjoined.Certain()):
		c.unjoined = &m
	case !m.Final && !c.warned:
		c.warned = true
		c.notices.show(m.Text)
	}
}

// adjustStatus takes the job's exit status, and returns the one that allows for ranks that have run alone.
func (c *joinCheck) adjustStatus(status int) int {
	m := c.unjoined
	if m == nil || !m.CannotJoin && status != 0 {
		return status
	}
	if !c.warned {
		c.notices.show(m.Text)
	}
	if m.Certain() {
		return max(status, 1)
	}
	return status
}
