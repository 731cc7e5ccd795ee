package progress

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLimitLeavesOutASuspension(t *testing.T) {
	const length, stopped = time.Second, 2 * time.Second
	thread, began, expired := running(t), time.Now(), make(chan time.Duration, 1)
	timer := &Timer{Handler: func() { expired <- time.Since(began) }}
	stopper := exec.Command("sh", "-c", `read go; kill -STOP $0; sleep $1; kill -CONT $0`, fmt.Sprint(os.Getpid()), fmt.Sprint(stopped.Seconds()))
	start, err := stopper.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, stopper.Start())
	thread.Lock() // so that the limit is not looked at before the process has been stopped
	thread.Limit(length, timer)
	require.NoError(t, start.Close())
	require.NoError(t, stopper.Wait())
	thread.Unlock()
	require.Greater(t, <-expired, stopped+length/2)
}
