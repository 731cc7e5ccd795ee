package launcher

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dunlin/tools/mpitest"
)

const ctrlC, ctrlD, ctrlZ = "\x03", "\x04", "\x1a"

// startOnTerminal runs a command in a session of its own, on a terminal at which the test types.
func startOnTerminal(t *testing.T, command mpitest.Command) *live {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	keyboard := os.NewFile(uintptr(fd), "terminal")
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer terminal.Close()
	return startOn(t, command, keyboard, keyboard, func(cmd *exec.Cmd) {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	})
}

func TestTypedInputAndEndOfFile(t *testing.T) {
	job := startOnTerminal(t, dunlin.Job(2, "-l", "wc", "-l"))
	job.expect(`\[1\] 0`)
	job.send("one\ntwo\n" + ctrlD)
	job.expect(`\[0\] 2`)
	status, _ := job.wait()
	require.Zero(t, status)
}

func TestLinesShowAtOnceOnATerminal(t *testing.T) {
	// Like most programs, grep flushes each line only to a terminal.
	job := startOnTerminal(t, dunlin.Job(1, "-l", "grep", "--color=never", "word"))
	job.send("word\n")
	job.expect(`\[0\] word\r\n`)
}

func TestCtrlCReachesEachHandlerOnce(t *testing.T) {
	t.Parallel()
	job := startOnTerminal(t, dunlin.Job(3, mpitest.Program(t, "linger.c"), "outside"))
	pids := job.ready(3)
	job.send(ctrlC)
	status, output := job.wait()
	require.Equal(t, 130, status)
	require.Equal(t, 3, strings.Count(output, "signal 02"), output)
	requireGone(t, pids)
}

func TestCtrlZStopsAndResumesTheRanks(t *testing.T) {
	script := `set -m; "$mpiexec" -n 2 "$1" finish; echo suspended; read -r; fg`
	job := startOnTerminal(t, shell(script, mpitest.Program(t, "linger.c")))
	pids := job.ready(2)
	job.send(ctrlZ)
	job.expect("suspended")
	requireState(t, "T", pids)
	job.send("\n")
	requireState(t, "S", pids)
	job.send(ctrlC)
	status, output := job.wait()
	require.Zero(t, status, output)
}

func TestBackgroundJobLeavesInputToTheShell(t *testing.T) {
	script := `set -m; "$mpiexec" -n 2 "$1" & read -r word; echo "shell got $word"; fg`
	job := startOnTerminal(t, shell(script, mpitest.Program(t, "prompt.c")))
	job.expect(`number\? `)
	job.send("5\n")
	job.expect("shell got 5")
	job.send("21\n")
	job.expect("doubled 42")
	status, output := job.wait()
	require.Zero(t, status, output)
}

func TestRankThatReadsTheTerminalItselfDoesNotHang(t *testing.T) {
	status, output := startOnTerminal(t, dunlin.Job(1, "cat", "/dev/tty")).wait()
	require.Equal(t, 128+int(syscall.SIGTTIN), status)
	require.Contains(t, output, "cannot use /dev/tty")
}
