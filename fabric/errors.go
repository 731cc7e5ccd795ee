package fabric

import (
	"errors"
	"time"
)

// Gone marks a failure that only follows from the end of a peer, or of its host.
type Gone struct{ Cause error }

func (g Gone) Error() string { return g.Cause.Error() }

// ErrVanished is why a rank cannot talk to one that has died.
var ErrVanished error = Gone{errors.New("it has ended without MPI_Finalize")}

// ErrClosed fails the transfers that are left when a peer closes its fabric in good order.
var ErrClosed = errors.New("it has left the job")

// Symptom marks a failure that someone else can probably explain better: the launcher why a peer
// has died, or a peer what it asked of this rank's device. It ends the job only after Grace.
type Symptom struct{ Cause error }

func (s Symptom) Error() string { return s.Cause.Error() }
func (s Symptom) Unwrap() error { return s.Cause }

// Grace is how long a rank keeps quiet about a Symptom.
const Grace = 3 * time.Second
