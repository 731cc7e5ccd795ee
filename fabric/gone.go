package fabric

import (
	"errors"
	"time"
)

// Gone is a failure that only follows from the end of a peer, or of its host.
type Gone struct{ Cause error }

func (g Gone) Error() string { return g.Cause.Error() }

// ErrVanished is why a rank cannot talk to one that has died.
var ErrVanished error = Gone{errors.New("it has ended without MPI_Finalize")}

// Grace is how long a rank keeps quiet about a peer that has died. The launcher knows why it did,
// and should be the first to end the job and say so.
const Grace = 3 * time.Second
