package remote

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/proc"
)

// A launcher is a running ssh or srun.
type launcher struct {
	name          string
	process       *os.Process
	stdin, stdout *os.File
	stderr        excerpt
	ended         chan struct{} // closed with its stderr
	kill          func()
}

// startLauncher gives the command a session of its own. There the terminal's Ctrl-C and Ctrl-Z do not
// cut the link that has to pass them on, and a prompt fails instead of hanging.
func startLauncher(args, env []string, causeComesFirst bool) (*launcher, error) {
	l := &launcher{name: filepath.Base(args[0]), ended: make(chan struct{}), stderr: excerpt{fromStart: causeComesFirst}}
	input, stdin, errIn := os.Pipe()
	stdout, output, errOut := os.Pipe()
	stderr, errorOutput, errErr := os.Pipe()
	defer input.Close()
	defer output.Close()
	defer errorOutput.Close()
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		return nil, err
	}
	pid, killSwitch, err := proc.Start(proc.Spec{
		Path: args[0], Args: args, Env: env, Session: true,
		Stdio: [3]int{int(input.Fd()), int(output.Fd()), int(errorOutput.Fd())},
	})
	if err != nil {
		return nil, err
	}
	l.stdin, l.stdout, l.kill = stdin, stdout, sync.OnceFunc(killSwitch.Kill)
	l.process, _ = os.FindProcess(pid) // never fails on Linux
	go func() {
		_, _ = io.Copy(&l.stderr, stderr)
		close(l.ended)
	}()
	return l, nil
}

func (l *launcher) endsWithin(length time.Duration) bool {
	select {
	case <-l.ended:
		return true
	case <-limit.NewTimer(length).C:
		return false
	}
}

func (l *launcher) ErrorOutput() string {
	l.endsWithin(time.Second)
	return l.stderr.String()
}

// close lets srun tell Slurm that the step is over.
func (l *launcher) close() {
	if !l.endsWithin(2 * time.Second) {
		_ = l.process.Signal(unix.SIGTERM)
		l.endsWithin(time.Second)
	}
	l.kill()
	_, _ = l.process.Wait() // it may have been reaped with the ranks
}
